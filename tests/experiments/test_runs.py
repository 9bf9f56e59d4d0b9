import json

import pytest

from rgbdlab import checkpoint
from rgbdlab.config import configure
from rgbdlab.data.splits import load_splits
from rgbdlab.errors import InputError
from rgbdlab.evaluation import evaluate
from rgbdlab.experiments import records, runs
from rgbdlab.inference import Predictor

CONFIG = configure("dtminet", steps=3, batch_size=2)


@pytest.fixture
def splits(data_folder):
    return load_splits(CONFIG, data_folder)


def test_a_record_s_scores_are_those_of_the_saved_maps(
    tmp_path, splits, data_folder
):
    record = runs.run(CONFIG, splits, tmp_path / "run")
    assert record["data"]["images"] == 9
    assert len(record["losses"]) == 3
    test, maps = data_folder / "test/B", tmp_path / "maps"
    Predictor(tmp_path / "run").write(
        test / "RGB", test / "depth", maps
    )
    for protocol, entry in record["sets"]["B"]["protocols"].items():
        scores = evaluate(maps, test / "GT", protocol).scores
        assert entry["scores"] == pytest.approx(scores)


def test_test_sets_are_scored_later_without_retraining(
    tmp_path, splits
):
    first = runs.run(CONFIG, splits, tmp_path, test=False)
    written = (tmp_path / checkpoint.FILE).stat().st_mtime_ns
    second = runs.run(CONFIG, splits, tmp_path)
    assert list(first["sets"]) == ["validation"]
    assert list(second["sets"]) == ["validation", "B"]
    assert (tmp_path / checkpoint.FILE).stat().st_mtime_ns == written


def test_another_run_s_folder_is_refused(tmp_path, splits):
    runs.run(CONFIG, splits, tmp_path)
    before = (tmp_path / checkpoint.FILE).read_bytes()
    with pytest.raises(InputError, match="differs in lr, seed"):
        runs.run(CONFIG.replace(seed=1, lr=1), splits, tmp_path)
    with pytest.raises(InputError, match="differs in data"):
        runs.run(CONFIG, load_splits(CONFIG), tmp_path)
    assert (tmp_path / checkpoint.FILE).read_bytes() == before


def test_a_chapter_s_folder_follows_settings_and_data(splits):
    folders = {
        runs.run_folder(CONFIG, splits),
        runs.run_folder(CONFIG, splits),
        runs.run_folder(CONFIG.replace(lr=1), splits),
        runs.run_folder(CONFIG, load_splits(CONFIG)),
    }
    assert len(folders) == 3


@pytest.mark.parametrize(
    "content, message",
    [({"format": 2}, "newer"), ([], "not a run record")],
)
def test_foreign_records_are_refused(tmp_path, content, message):
    (tmp_path / records.FILE).write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        records.read(tmp_path)
