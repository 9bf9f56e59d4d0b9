import numpy as np
import pytest
from scipy import stats

from rgbdlab.experiments.statistics import gap, holm


def simulate(rng, mean, seeds, images, chance):
    return (
        mean
        + seeds * rng.standard_normal((3, 1))
        + images * rng.standard_normal(100)
        + chance * rng.standard_normal((3, 100))
    )


@pytest.mark.parametrize("axis", [0, 1])
def test_one_source_of_noise_gives_the_paired_t_test(axis):
    values = np.array([0.1, 0.4, 0.2, 0.5])
    table = np.tile(values, (3, 1))
    ours = gap(table if axis else table.T)
    theirs = stats.ttest_1samp(values, 0)
    assert ours.p == pytest.approx(theirs.pvalue)
    high = theirs.confidence_interval().high
    assert ours.mean + ours.margin() == pytest.approx(high)


@pytest.mark.parametrize(
    "noise", [(1, 0, 1), (0, 1, 1), (0.1, 1, 1), (0, 0, 1)]
)
def test_intervals_cover_the_truth(noise):
    rng = np.random.default_rng(0)
    gaps = [gap(simulate(rng, 0, *noise)) for _ in range(1000)]
    assert np.mean([abs(g.mean) < g.margin() for g in gaps]) > 0.935


def test_the_detectable_gap_is_found_about_four_times_in_five():
    rng, noise = np.random.default_rng(0), (0.1, 1, 1)
    nulls = [gap(simulate(rng, 0, *noise)) for _ in range(300)]
    size = np.mean([g.detectable() for g in nulls])
    found = [g.mean + size > g.margin() for g in nulls]
    assert 0.65 < np.mean(found) < 0.9


def test_no_gap_and_a_certain_gap():
    assert gap(np.zeros((2, 2))).p == 1
    assert gap(np.ones((2, 2))).p < 1e-9


def test_holm_by_hand():
    adjusted = holm([0.04, 0.01, 0.03, 0.6])
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_one_seed_gives_the_paired_t_test_over_images():
    values = np.array([0.1, 0.4, 0.2, 0.5])
    ours = gap(values[None])
    high = stats.ttest_1samp(values, 0).confidence_interval().high
    assert ours.mean + ours.margin() == pytest.approx(high)
