import pytest
from PIL import Image, ImageOps

from rgbdlab.data.benchmarks import BENCHMARKS, caveat, identify
from rgbdlab.data.check import check


@pytest.mark.parametrize(
    "spellings",
    [
        "NJU2K NJUD njud_test",
        "STERE STEREO",
        "DUT DUT-RGBD DUTLF-Depth",
        "DES RGBD135",
    ],
)
def test_a_set_s_other_names(spellings):
    names = spellings.split()
    assert {identify(name).name for name in names} == {names[0]}


@pytest.mark.parametrize(
    "name", ["DUTS-TR", "NLPR-model-labelled", "test"]
)
def test_lookalike_names_are_other_sets(name):
    assert identify(name) is None


def test_only_the_standard_count_is_comparable():
    assert "not comparable" in caveat("STEREO", 797)
    assert "not comparable" in caveat("NJUD", 485)
    assert caveat("NJUD", 500) == caveat("NJUD", 1485, "train") == ""


def test_counts_are_those_of_the_circulated_lists(real_data):
    ours = {b.name: b for b in BENCHMARKS}
    lists = sorted((real_data / "splits").glob("*.txt"))
    assert len(lists) == 10
    for path in lists:
        name, _, split = path.stem.partition("_")
        count = len(path.read_text().splitlines())
        assert getattr(ours[name], split or "test") == count


def test_a_sound_folder(data_folder):
    report = check(data_folder)
    assert report.problems == report.notes == []
    rows = [(r["set"], r["images"], r["near"]) for r in report.rows]
    assert rows == [("A", 10, "bright"), ("B", 4, "bright")]


def test_every_fault_is_reported_at_once(data_folder, write_set):
    stere = write_set(data_folder / "test/STEREO", [3, 20, 21, 22])
    for path in (stere / "depth").iterdir():
        ImageOps.invert(Image.open(path)).save(path)
    (stere / "GT/20.png").unlink()
    (stere / "RGB/21.png").write_text("broken")
    report = check(data_folder)
    row = report.rows[-1]
    assert (row["benchmark"], row["standard"]) == ("STERE", 1000)
    assert (row["images"], row["near"]) == (3, "dark")
    assert "not comparable" in report.notes[0]
    unpaired, broken, overlap = report.problems
    assert "RGB/20.png" in unpaired and "depth/20.png" in unpaired
    assert "RGB/21.png" in broken
    assert overlap.endswith("training set: 3")
