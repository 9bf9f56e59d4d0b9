from functools import partial

import cv2
import numpy as np
import py_sod_metrics as oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from rgbdlab import metrics
from rgbdlab.bench.plain import pysodmetrics
from rgbdlab.data.files import read_depth, read_mask

pytestmark = pytest.mark.filterwarnings("ignore:This class will be")


def ours(pairs, protocol):
    score = metrics.PROTOCOLS[protocol]
    return metrics.summarise((score(*pair) for pair in pairs), protocol)


def assert_matches_pysodmetrics(pairs):
    expected, pr = pysodmetrics(
        (cv2.resize(pred, mask.shape[::-1]), mask)
        for pred, mask in pairs
    )
    summary = ours(pairs, "pysod")
    assert summary.scores == pytest.approx(expected, abs=1e-6)
    for name, key in ("precision", "p"), ("recall", "r"):
        curve = pr[key][::-1]
        assert summary.curves[name] == pytest.approx(curve, abs=1e-6)


@st.composite
def pairs(draw):
    """A ragged mask with grey edges, and a noisy guess at it."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = draw(st.integers(12, 70)), draw(st.integers(12, 70))
    cells = draw(st.integers(3, 20))
    field = cv2.resize(rng.normal(size=(cells, cells)), size)
    mask = (field * 600 + draw(st.integers(-300, 300))).clip(0, 255)
    mask[5, 5], mask[6, 6] = 255, 0
    guess = mask * draw(st.floats(-0.3, 1)) + rng.normal(
        60, 40, mask.shape
    )
    return guess.clip(0, 255).astype(np.uint8), mask.astype(np.uint8)


@given(st.lists(pairs(), min_size=1, max_size=3))
def test_pysod_agrees_with_pysodmetrics(data):
    assert_matches_pysodmetrics(data)


def test_scores_do_not_depend_on_where_arrays_lie(monkeypatch):
    """OpenCV's distances do, in their last bit, on x86."""
    transform, scores = cv2.distanceTransform, set()
    memory = np.empty(64 * 64 + 16, np.float32)
    mask = cv2.circle(
        np.zeros((64, 64), np.uint8), (30, 30), 9, 255, -1
    )
    pred = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    for start in range(16):
        out = memory[start : start + 64 * 64].reshape(64, 64)
        monkeypatch.setattr(
            cv2, "distanceTransform", partial(transform, dst=out)
        )
        scores.add(metrics.pysod(pred, mask)["weighted_f"])
    assert len(scores) == 1


def test_pysod_agrees_on_real_masks_and_other_sizes(real_data):
    folder = real_data / "photos/test/ECSSD"
    data = []
    for n, path in enumerate(sorted((folder / "GT").iterdir())[:20]):
        depth = read_depth(folder / "depth" / f"{path.stem}.jpg")
        data.append((depth[:: 1 + n % 2].copy(), read_mask(path)))
    assert_matches_pysodmetrics(data)


@given(pairs())
def test_vst_against_a_loop_over_thresholds(pair):
    pred, mask = pair[0] / np.float32(255), pair[1] / 255
    scores = metrics.vst(*pair)
    assert scores["mae"] == pytest.approx(np.abs(pred - mask).mean())
    pred = (pred - pred.min()) / (pred.max() - pred.min())
    thresholds = np.linspace(0, 1, 255, dtype=np.float32)
    for n in range(0, 255, 23):
        on = pred >= thresholds[n]
        p, r = (
            (on * mask).sum() / on.sum(),
            (on * mask).sum() / mask.sum(),
        )
        a, b = on - on.mean(), mask - mask.mean()
        e = (2 * a * b / (a * a + b * b + 1e-20) + 1) ** 2 / 4
        f = 1.3 * p * r / (0.3 * p + r + 1e-20)
        assert scores["f"][n] == pytest.approx(f)
        assert scores["e"][n] == pytest.approx(e.sum() / (on.size - 1))


def test_vst_cuts_the_quadrants_one_pixel_earlier():
    mask = image(255, np.s_[4:15, 10:31])  # its centroid is (9, 20)
    pred = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    pred = np.maximum(pred // 2, mask)
    p, g, s = (
        (pred - pred.min()) / np.ptp(pred),
        mask > 0,
        oracle.Smeasure(),
    )
    region = sum(
        s.ssim(p[y, x], g[y, x]) * p[y, x].size / p.size
        for y in np.s_[:9, 9:]
        for x in np.s_[:20, 20:]
    )
    expected = (s.object(p, g) + region) / 2
    assert metrics.vst(pred, mask)["s_measure"] == pytest.approx(
        expected
    )


def test_vst_resizes_with_pillow():
    pred = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)
    small = Image.fromarray(pred).resize((32, 32), Image.BILINEAR)
    mae = np.abs(np.asarray(small) / 255 - SQUARE / 255).mean()
    assert metrics.vst(pred, SQUARE)["mae"] == pytest.approx(mae)


def image(value, where=np.s_[:], outside=0):
    array = np.full((32, 32), outside, np.uint8)
    array[where] = value
    return array


MIDDLE = np.s_[8:24, 8:24]
SQUARE, BLACK, WHITE = image(255, MIDDLE), image(0), image(255)
PERFECT = "mae=0 s_measure=1 max_f=1 max_e=1.000978"
# Prediction, mask, and what each protocol's own evaluator gives
CASES = {
    "perfect": (
        SQUARE,
        SQUARE,
        f"{PERFECT} mean_f=.997275 mean_e=.998045",
        f"{PERFECT} mean_f=.997264 mean_e=.998033",
    ),
    "low contrast": (
        image(150, MIDDLE, 50),
        SQUARE,
        "mae=0",
        "mae=.25",
    ),
    "grey": (
        image(128),
        SQUARE,
        "mae=.500980 mean_f=.152344 s_measure=.399527 "
        "weighted_f=.268318",
        "mae=.500980 mean_f=.001186 s_measure=.375",
    ),
    "black": (
        BLACK,
        SQUARE,
        "mae=.25 max_f=.302326 adaptive_f=.302326 s_measure=.375 "
        "weighted_f=0",
        "mae=.25 max_f=.302326 s_measure=.375",
    ),
    "empty mask": (
        BLACK,
        BLACK,
        "s_measure=1 max_f=0 mean_e=.997067 adaptive_e=0",
        "s_measure=1 max_f=0 mean_e=.250244 max_e=.250244",
    ),
    "full mask": (
        WHITE,
        WHITE,
        "s_measure=1 mean_f=1 mean_e=1.000978",
        "s_measure=0 mean_f=.003922 mean_e=.250244",
    ),
    "mask of 128": (
        SQUARE,
        image(128, MIDDLE),
        "max_f=0 s_measure=.75",
        "max_f=.567144 s_measure=1",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_reference_values(case):
    pred, mask, *references = CASES[case]
    for protocol, text in zip(("pysod", "vst"), references):
        scores = ours([(pred, mask)], protocol).scores
        for name, value in (part.split("=") for part in text.split()):
            assert scores[name] == pytest.approx(float(value), abs=1e-6)


@pytest.mark.parametrize("protocol", metrics.PROTOCOLS)
@pytest.mark.parametrize(
    "where", [np.s_[10, 10], np.s_[8:24, -1], np.s_[8:24, 0]]
)
def test_a_perfect_map_scores_1_where_the_references_give_nan(
    where, protocol
):
    mask = image(255, where)
    scores = ours([(mask, mask)], protocol).scores
    assert scores["s_measure"] == pytest.approx(1)
    assert np.isfinite(list(scores.values())).all()
