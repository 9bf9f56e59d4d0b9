import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbdlab.data.faults import FAULTS, metric, spoil
from rgbdlab.data.scenes import scene

DEPTH = scene(0, 96).depth[40:]  # floor and object, without the wall


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_changes_the_map_but_not_its_subject(fault):
    spoilt = fault(DEPTH.copy(), np.random.default_rng(0))
    assert not np.allclose(spoilt, DEPTH, atol=0.002)
    assert abs(np.corrcoef(spoilt.ravel(), DEPTH.ravel())[0, 1]) > 0.5


@given(st.integers(0), st.booleans())
def test_any_mix_of_faults_stays_in_range(seed, flat):
    depth = DEPTH[16:] * (not flat)
    spoilt = spoil(depth, np.random.default_rng(seed))
    assert (spoilt.shape, spoilt.dtype) == (depth.shape, np.float32)
    assert -1e-5 <= spoilt.min() <= spoilt.max() <= 1 + 1e-5


def test_distance_keeps_the_order_and_crowds_the_near_end():
    ramp = np.linspace(0, 1, 11, dtype=np.float32)[None]
    steps = np.diff(metric(ramp, np.random.default_rng(0))[0])
    assert (steps > 0).all() and (np.diff(steps) < 0).all()
