import pytest
from huggingface_hub import constants

from rgbdlab.errors import InputError
from rgbdlab.models.pretrained import read_weights


def test_offline_and_uncached_says_how_to_supply_a_copy(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(
        InputError, match="(?s)hiera-tiny.*weights=PATH"
    ):
        read_weights("facebook/sam2.1-hiera-tiny")
