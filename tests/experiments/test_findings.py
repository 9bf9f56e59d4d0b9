"""The gaps that the text quotes are those of the shipped records.

New seeds move them. When one fails, read the whole passage again: its
argument may no longer hold either.
"""

from pathlib import Path

import pytest

from rgbdlab.experiments.sources import load_runs
from rgbdlab.experiments.variants import TABLES, VARIANTS
from rgbdlab.experiments.verdicts import differences, s_measures

ROOT, RUNS = Path(__file__).parents[2], load_runs("laptop")
NLPR = "NLPR-model-labelled"


def gain(network, control):
    def of(variant, over=control, on="ECSSD"):
        return differences(RUNS, network, variant, over, on).mean()

    return of


dtmi, diff = gain("dtminet", "no-edge"), gain("diffrgbd", "full")
DESIGN = VARIANTS["dtminet"].keys() - {"rgb-only", "depth-only"}

QUOTED = {
    "book/12-dtminet-ablations.ipynb": [
        f"the decoder loses {-dtmi('no-history'):.3f}",
        f"the plain decoder {-dtmi('no-dsd'):.3f}",
        f"they lose {-dtmi('no-history', on=NLPR):.3f} and "
        f"{-dtmi('no-dsd', on=NLPR):.3f}",
        f"edge loss** gains {dtmi('full'):.4f}",
        f"the paper's worst, gains {dtmi('cmi-quality'):.3f}",
        f"CMI-V2 loses {-dtmi('cmi-joint'):.3f}, and "
        f"{-dtmi('cmi-joint', on=NLPR):.3f}",
        f"RGB alone loses {-dtmi('rgb-only'):.3f}",
        f"depth alone losing {-dtmi('depth-only', on=NLPR):.3f}",
        f"three stages lose {-dtmi('cmi-b', on=NLPR):.3f}",
    ],
    "book/13-diffrgbd-ablations.ipynb": [
        f"together lose {diff('baseline'):.3f}",
        f"changes S by {abs(diff('mdam', 'baseline')):.4f}",
        f"TCEM loses {-diff('mdam-tcem', 'mdam'):.3f} and "
        f"TSRM {-diff('mdam-tsrm', 'mdam'):.3f}",
        f"the same run gains {diff('mdam-tsrm', 'mdam', NLPR):.3f}",
        f"The largest loss, {-diff('no-dab'):.3f}",
        f"filter lose {-diff('no-mab'):.3f} each",
        f"filter lose {-diff('no-fft'):.3f} each",
        f"which loses {-diff('no-ca'):.3f}",
        f"fifteen steps are {-diff('t15'):.4f} worse",
        f"S drops by {-diff('no-adapters'):.3f} on ECSSD and "
        f"{-diff('no-adapters', on=NLPR):.3f}",
        f"they are worth {-diff('no-depth-adapter'):.3f}, and the RGB "
        f"adapters {-diff('no-rgb-adapter'):.3f}",
        f"and ours: {-diff('no-gate'):.3f}",
        f"injection costs {-diff('no-injection'):.3f} on ECSSD and "
        f"{-diff('no-injection', on=NLPR):.3f}",
    ],
    "book/15-does-diffusion-help.ipynb": [
        f"one step scores {diff('t1'):.3f} *higher*",
        f"mask damage costs {-diff('no-damage'):.3f}",
        f"They gain {diff('skips'):.3f} on ECSSD and "
        f"{diff('skips', on=NLPR):.3f}",
        f"S falls by {-diff('mutual-as-released'):.3f}",
        f"DTMINet loses {-dtmi('no-cmi'):.3f} on ECSSD, and "
        f"{-dtmi('no-cmi', on=NLPR):.3f}",
    ],
    "book/index.ipynb": [
        f"Perhaps by {-dtmi('no-cmi'):.3f} on photographs",
        f"perhaps adds {-dtmi('no-dsd'):.3f}",
        f"baseline is {diff('baseline'):.3f} ahead",
        f"adapters perhaps add {-diff('no-adapters'):.3f}",
        f"lacks, add {diff('skips'):.3f}",
        f"Ungated injection costs {-diff('no-gate'):.3f}",
        f"at all costs only {-diff('no-injection'):.3f}",
    ],
    "README.md": [
        f"baseline is {diff('baseline'):.3f} ahead",
        f"S is {-diff('no-adapters'):.3f} lower",
        f"{diff('skips'):.3f} higher with skips",
    ],
}


@pytest.mark.parametrize("page", QUOTED)
def test_a_page_quotes_the_records(page):
    text = (ROOT / page).read_text("utf-8")
    assert not [words for words in QUOTED[page] if words not in text]


def test_dtminet_s_design_moves_s_as_little_as_the_readme_says():
    assert "under 0.007" in (ROOT / "README.md").read_text("utf-8")
    assert max(abs(dtmi(variant)) for variant in DESIGN) < 0.007


def test_the_full_diffrgbd_beats_every_row_of_table_iv():
    gaps = [diff(r.variant) for r in TABLES["diffrgbd-4"] if r.control]
    assert max(gaps) < 0
    assert sum(round(gap, 3) >= -0.005 for gap in gaps) == 4


def test_the_text_is_right_about_which_rows_have_three_seeds():
    three = {"full", "t1", "t2", "t3", "t5", "t15"}
    for (network, key), seeds in RUNS.items():
        done = network == "diffrgbd" and key in three
        assert len(seeds) == (3 if done else 1), key


def test_a_row_and_its_control_share_a_precision():
    used = {
        (network, seed, record["precision"])
        for (network, _), seeds in RUNS.items()
        for seed, record in seeds.items()
    }
    assert len(used) == len({run[:2] for run in used})


def test_the_depth_swap_is_of_the_recorded_networks():
    output = ROOT / "benchmarks/results/depth_swap.txt"
    page = (ROOT / "book/reference/results.ipynb").read_text("utf-8")
    lines = iter(output.read_text("utf-8").splitlines())
    for run in ("diffrgbd", "t1"), ("dtminet", "no-edge"):
        for name in "ECSSD", NLPR:
            own, change = next(lines).split(", change ")
            s = s_measures(RUNS, *run, name)[0]
            assert own.endswith(f"{name}: S {s.mean():.4f}")
            assert change.replace("-", "−") in page
