import cv2
import numpy as np
import pytest

from rgbdlab.data.scenes import KINDS, scene


def scenes(kind):
    return [scene(n) for n in range(KINDS.index(kind), 90, len(KINDS))]


def vivid(sample):
    return cv2.cvtColor(sample.rgb, cv2.COLOR_RGB2HSV)[..., 1] > 140


def raised(sample):
    return sample.depth > sample.depth.min(1, keepdims=True) + 0.04


def iou(kind, cue):
    pairs = [(cue(s), s.mask > 128) for s in scenes(kind)]
    return np.mean([(a & b).sum() / (a | b).sum() for a, b in pairs])


@pytest.mark.parametrize(
    "kind, colour_works, depth_works",
    [
        ("plain", True, True),
        ("several", True, True),
        ("camouflage", False, True),
        ("poster", False, True),
        ("clutter", True, False),
        ("bad-depth", True, False),
    ],
)
def test_each_kind_defeats_the_cue_that_it_should(
    kind, colour_works, depth_works
):
    assert (iou(kind, vivid) > 0.75) == colour_works
    assert (iou(kind, raised) > 0.75) == depth_works


@pytest.mark.parametrize("kind", KINDS)
def test_every_scene_has_an_object_and_clean_depth(kind):
    for sample in scenes(kind):
        assert sample.name.startswith(kind)
        assert 0.03 < sample.mask.mean() / 255 < 0.5
        assert (sample.depth.min(), sample.depth.max()) == (0, 1)
