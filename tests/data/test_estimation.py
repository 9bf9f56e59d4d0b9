import sys

import numpy as np
import pytest
from skimage.data import stereo_motorcycle

from rgbdlab.data.estimation import DepthEstimator
from rgbdlab.errors import InputError


def test_estimates_follow_measured_disparity(caplog):
    caplog.set_level("INFO")
    photo, _, disparity = stereo_motorcycle()
    estimate, known = DepthEstimator()(photo), np.isfinite(disparity)
    assert np.corrcoef(estimate[known], disparity[known])[0, 1] > 0.85
    assert "estimating depth with Intel/dpt-large" in caplog.text


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"rgbdlab\[depth\]"):
        DepthEstimator()


def test_a_missing_model_says_how_to_supply_it(tmp_path):
    with pytest.raises(InputError, match="--depth-model"):
        DepthEstimator(str(tmp_path))
