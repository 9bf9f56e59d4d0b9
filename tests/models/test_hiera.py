from importlib.resources import files

import pytest
import torch
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from safetensors.torch import save_file
from timm.models.hieradet_sam2 import MultiScaleBlock
from torch.testing import assert_close

from rgbdlab.config import configure
from rgbdlab.errors import InputError
from rgbdlab.models.diffrgbd import hiera
from rgbdlab.models.diffrgbd.encoder import Encoder


@given(
    st.integers(1, 11), st.sampled_from([0, 4, 6, 16]), st.booleans()
)
def test_a_block_equals_timm_s_with_its_gradient(half, window, pools):
    assume(window or not pools)  # timm has no global block that pools
    torch.manual_seed(0)
    block = MultiScaleBlock(
        8,
        16 if pools else 8,
        2,
        q_stride=(2, 2) if pools else None,
        window_size=window,
    ).double()
    side = 2 * half if pools else half + 3
    x = torch.randn(2, side, side, 8).double().requires_grad_()
    ours, stock = hiera.run_block(block, x), block(x)
    assert_close(ours, stock)
    assert_close(
        *(
            torch.autograd.grad(y.square().sum(), x)
            for y in (ours, stock)
        )
    )


@pytest.mark.parametrize(
    "size, letter, side", [("tiny", "t", 160), ("full", "l", 352)]
)
@torch.no_grad()
def test_features_equal_the_sam2_package_s(size, letter, side):
    from sam2.modeling.backbones.hieradet import Hiera

    path = files("sam2") / f"configs/sam2.1/sam2.1_hiera_{letter}.yaml"
    shape = yaml.safe_load(path.read_text())["model"]["image_encoder"][
        "trunk"
    ]
    del shape["_target_"]
    meta = Hiera(**shape).eval()
    meta.load_state_dict(
        {
            k.replace("fc1", "layers.0").replace("fc2", "layers.1"): v
            for k, v in hiera.sam2_weights(size).items()
        }
    )
    config = configure(
        "diffrgbd",
        "paper",
        backbone_size=size,
        width=shape["embed_dim"],
        zero_adapters=True,
    )
    rgb, depth = torch.randn(2, 1, 3, side, side)
    ours = Encoder(config)(rgb, depth)
    for pair, *theirs in zip(ours, meta(rgb), meta(depth), strict=True):
        for a, b in zip(pair, theirs):
            assert (a - b).abs().max() < 1e-4 * b.abs().max()


def test_wrong_weights_are_refused(tmp_path):
    config = configure(
        "diffrgbd", "laptop", weights=str(tmp_path / "w")
    )
    with pytest.raises(
        InputError, match="sam2.1-hiera-tiny.*\n.*weights="
    ):
        hiera.frozen_trunk(config)
    save_file({"x": torch.zeros(1)}, tmp_path / "w")
    with pytest.raises(
        InputError, match="not the weights of.*hiera-tiny"
    ):
        hiera.frozen_trunk(config)
