"""The gaps that the text quotes are those of the shipped records.

New seeds move them. When one fails, read the whole passage again: its
argument may no longer hold either.
"""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from rgbdlab.experiments import statistics
from rgbdlab.experiments.sources import load_runs
from rgbdlab.experiments.variants import TABLES, VARIANTS
from rgbdlab.experiments.verdicts import (
    by_kind,
    compare,
    differences,
    s_measures,
    verdicts,
)

ROOT, RUNS = Path(__file__).parents[2], load_runs("laptop")
SCENES = load_runs("smoke")
NLPR, RELEASED = "NLPR-model-labelled", "mutual-as-released"
NO_R, NO_D = "no-rgb-adapter", "no-depth-adapter"


def gain(network, control):
    def of(variant, over=control, on="ECSSD"):
        return differences(RUNS, network, variant, over, on).mean()

    return of


def plus_minus(d, digits=3):
    gap = statistics.gap(d)
    text = f"{gap.mean:.{digits}f} ± {gap.margin():.{digits}f}"
    return text.replace("-", "−")


def interval(network, variant, control, digits=3):
    d = differences(RUNS, network, variant, control, "ECSSD")
    return plus_minus(d, digits)


def corrected_p(table, variant):
    found = compare(table, RUNS)
    return next(p for row, *_, p in found if row.variant == variant)


def by_seed(row, control="full"):
    return differences(RUNS, "diffrgbd", row, control, "ECSSD").mean(1)


def later_seeds_gain(on):
    """DTMINet's seeds 1 and 2 against seed 0, over all its rows."""
    rows = (
        s_measures(RUNS, "dtminet", key, on)
        for key in VARIANTS["dtminet"]
    )
    return np.mean([(s[1] + s[2]) / 2 - s[0] for s in rows])


dtmi, diff = gain("dtminet", "no-edge"), gain("diffrgbd", "full")
DESIGN = VARIANTS["dtminet"].keys() - {"rgb-only", "depth-only"}
MDAM = differences(SCENES, "diffrgbd", "mdam", "baseline", "scenes")

QUOTED = {
    "book/12-dtminet-ablations.ipynb": [
        f"changes S by {interval('dtminet', 'full', 'no-edge', 4)}",
        f"VGG16 loses {-dtmi('vgg16'):.3f}",
        f"worst form of CMI, gains {dtmi('cmi-quality'):.3f}",
        f"the decoder loses {-dtmi('no-history'):.4f}",
        f"the plain decoder {-dtmi('no-dsd'):.3f} and "
        f"CMI-V2 {-dtmi('cmi-joint'):.3f}",
        f"behind at every seed, by {-dtmi('no-dsd', on=NLPR):.3f}",
        f"RGB alone loses {-dtmi('rgb-only'):.3f} and "
        f"depth alone {-dtmi('depth-only'):.3f}",
        f"not 4.3 but {stats.t.isf(0.025 / 11, 2):.1f}",
        f"depth alone losing {-dtmi('depth-only', on=NLPR):.3f}",
        f"at every seed, by {dtmi('cmi-c', 'no-cmi', NLPR):.3f}",
    ],
    "book/13-diffrgbd-ablations.ipynb": [
        f"seeds, by {interval('diffrgbd', 'baseline', 'full')}",
        f"changes S by {interval('diffrgbd', 'mdam', 'baseline')}",
        f"S by {interval('diffrgbd', 'mdam-tcem', 'mdam')} and TSRM "
        f"by {interval('diffrgbd', 'mdam-tsrm', 'mdam')}",
        f"it changes S by {plus_minus(MDAM)}",
        f"it gives {plus_minus(by_kind(MDAM)['bad-depth'])}",
        f"the first seed loses {-by_seed('no-mab')[0]:.3f}",
        f"they give {interval('diffrgbd', 'no-mab', 'full')}",
        f"S by {interval('diffrgbd', 'no-dab', 'full')} on ECSSD"
        f", and costs {-diff('no-dab', on=NLPR):.3f}",
        f"are worth {interval('diffrgbd', 'full', 'no-weight')}",
        f"filter changes S by {interval('diffrgbd', 'no-fft', 'full')}",
        f"two, for {interval('diffrgbd', 'no-tsrm-time', 'full')}",
        f"S by {interval('diffrgbd', 'no-coll', 'full', 4)}",
        f"$p$ is {corrected_p('diffrgbd-4', 'no-coll'):.2f}.",
        f"At the first seed it loses {-by_seed('no-ca')[0]:.3f}",
        f"One gains {by_seed('no-ca')[1]:.3f}",
        f"the other loses {-by_seed('no-ca')[2]:.3f}",
        f"the three give {interval('diffrgbd', 'no-ca', 'full')}",
        f"it loses {-by_seed('no-sa')[2]:.3f}, while",
        f"the interval, {interval('diffrgbd', 'no-sa', 'full')}",
        f"fifteen steps are {-diff('t15'):.4f} worse",
        f"S by {interval('diffrgbd', 'no-adapters', 'full')} on ECSSD",
        f"and costs {-diff('no-adapters', on=NLPR):.3f}",
        f"$p$ is {corrected_p('diffrgbd-6', 'no-adapters'):.2f},",
        f"they are worth {interval('diffrgbd', 'full', NO_D)}, and the "
        f"RGB adapters {interval('diffrgbd', 'full', NO_R)}",
        f"the difference, {interval('diffrgbd', NO_D, NO_R)}",
        f"all, by {interval('diffrgbd', 'no-adapters', NO_R)}",
        f"and ours: {interval('diffrgbd', 'full', 'no-gate')}",
        f"S by {interval('diffrgbd', 'no-injection', 'full')} on ECSSD"
        f", and costs {-diff('no-injection', on=NLPR):.3f}",
    ],
    "book/15-does-diffusion-help.ipynb": [
        f"one step scores {diff('t1'):.3f} *higher*",
        f"changes S by {interval('diffrgbd', 'no-damage', 'full')}",
        f"gives {interval('diffrgbd', 'one-pass', 'full')}",
        f"it is {-diff('one-pass', on=NLPR):.3f} behind",
        f"They gain {interval('diffrgbd', 'skips', 'full')} on ECSSD "
        f"and {diff('skips', on=NLPR):.3f}",
        f"$p$ is {corrected_p('controls', 'skips'):.3f}.",
        f"S changes by {interval('diffrgbd', RELEASED, 'full')}",
        f"first seed alone loses {-by_seed(RELEASED)[0]:.3f}",
        f"the second gains {by_seed(RELEASED)[1]:.3f}",
        f"DTMINet loses {-dtmi('no-cmi'):.4f} on ECSSD and "
        f"{-dtmi('no-cmi', on=NLPR):.3f}",
    ],
    "book/index.ipynb": [
        f"and {interval('dtminet', 'no-edge', 'no-cmi')} on photo",
        f"Swin adds {-dtmi('vgg16'):.3f}",
        f"dense decoder {-dtmi('no-dsd'):.3f}",
        f"baseline is {interval('diffrgbd', 'baseline', 'full')}",
        f"a sum to within {statistics.gap(MDAM).margin():.3f}",
        f"adapters add {interval('diffrgbd', 'full', 'no-adapters')}",
        f"differs by {interval('diffrgbd', 'one-pass', 'full')}",
        f"lacks, add {interval('diffrgbd', 'skips', 'full')}",
        f"Ungated injection costs {-diff('no-gate'):.3f}",
        f"at all costs only {-diff('no-injection'):.3f}",
    ],
    "book/reference/results.ipynb": [
        f"average {-later_seeds_gain('ECSSD'):.3f} less on ECSSD",
        f"and {later_seeds_gain(NLPR):.3f} more",
    ],
    "README.md": [
        f"baseline is {interval('diffrgbd', 'baseline', 'full')}",
        f"S is {-diff('no-adapters'):.3f} lower",
        f"{diff('skips'):.3f} higher with skips",
    ],
}


@pytest.mark.parametrize("page", QUOTED)
def test_a_page_quotes_the_records(page):
    text = (ROOT / page).read_text()
    assert not [words for words in QUOTED[page] if words not in text]


def test_dtminet_s_design_moves_s_as_little_as_the_readme_says():
    assert "under 0.005" in (ROOT / "README.md").read_text()
    assert max(abs(dtmi(variant)) for variant in DESIGN) < 0.005


def test_table_ii_reads_as_its_chapter_says():
    found = verdicts("dtminet-2", RUNS).set_index("row")
    assert set(found["verdict"]) == {"within noise"}
    assert (found["published gap"].abs() < found["detectable"]).all()

    def outside(value):
        missed = (value < found["low"]) | (value > found["high"])
        return set(found.index[missed])

    clear_of_zero = {"RGB", "Depth", "CMI-αβ"}
    assert outside(0) == clear_of_zero
    assert outside(found["published gap"]) == clear_of_zero | {
        "DTMINet",
        "VGG16 backbone",
        "CMI-C",
    }


def test_no_gap_is_beyond_noise_as_the_front_page_says():
    found = {v for t in TABLES for v in verdicts(t, RUNS)["verdict"]}
    assert not found & {"supported", "contradicted"}


def test_table_iii_s_seeds_fall_as_its_chapter_says():
    assert all(by_seed("baseline", "full") > 0)
    for row in "mdam-tcem", "mdam-tsrm":
        assert all(by_seed(row, "mdam") < 0)
        first, second, _ = by_seed("full", row)
        assert first > 0 > second


@pytest.mark.parametrize("other", ["full", "no-adapters", NO_D])
@pytest.mark.parametrize("on", ["ECSSD", NLPR])
def test_no_rgb_adapters_is_behind_at_every_seed(other, on):
    d = differences(RUNS, "diffrgbd", NO_R, other, on)
    assert all(d.mean(1) < 0)


def test_the_first_full_diffrgbd_beats_every_row_of_table_iv():
    rows = [row for row in TABLES["diffrgbd-4"] if row.control]
    gaps = [by_seed(row.variant)[0] for row in rows]
    assert max(gaps) < 0


@pytest.mark.parametrize("row", ["no-mab", "no-tsrm-time"])
def test_later_seeds_reverse_the_first(row):
    assert list(np.sign(by_seed(row))) == [-1, 1, 1]


def test_the_differential_branch_is_missed_at_every_seed():
    for on in "ECSSD", NLPR:
        full, baseline = (
            differences(RUNS, "diffrgbd", "no-dab", other, on).mean(1)
            for other in ("full", "baseline")
        )
        assert all(baseline < full) and all(full < 0)


def test_every_row_has_three_seeds():
    rows = [(n, key) for n in VARIANTS for key in VARIANTS[n]]
    assert {row: set(seeds) for row, seeds in RUNS.items()} == {
        row: {0, 1, 2} for row in rows
    }


def test_a_row_and_its_control_share_a_precision():
    used = {
        (network, seed, record["precision"])
        for (network, _), seeds in RUNS.items()
        for seed, record in seeds.items()
    }
    assert len(used) == len({run[:2] for run in used})


def test_the_depth_swap_is_of_the_recorded_networks():
    output = ROOT / "benchmarks/results/depth_swap.txt"
    page = (ROOT / "book/reference/results.ipynb").read_text()
    lines = iter(output.read_text().splitlines())
    for run in ("diffrgbd", "t1"), ("dtminet", "no-edge"):
        for name in "ECSSD", NLPR:
            own, change = next(lines).split(", change ")
            s = s_measures(RUNS, *run, name)[0]
            assert own.endswith(f"{name}: S {s.mean():.4f}")
            assert change.replace("-", "−") in page


def test_twice_the_steps_add_little_on_scenes():
    output = ROOT / "benchmarks/results/convergence.txt"
    page = (ROOT / "book/reference/results.ipynb").read_text()
    pilots = {}
    for line in output.read_text().splitlines():
        network, key, *_, steps, _, s = line.split()
        pilots.setdefault((network, key), {})[steps] = s
        assert s in page
    assert {network for network, _ in pilots} == VARIANTS.keys()
    for row, s in pilots.items():
        n = SCENES[row][0]["config"]["steps"]
        short, long = s[f"steps={n}:"], s[f"steps={2 * n}:"]
        assert f"**{short}**" in page
        assert round(float(long) - float(short), 4) <= 0.005
