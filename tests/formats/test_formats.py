"""Files of every released format still open. Never edit the fixtures.

A checkpoint fixture is a real file's header, which names every tensor
and holds the configuration. The test supplies the numbers.
"""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from rgbdlab import checkpoint
from rgbdlab.experiments import records

HERE = Path(__file__).parent


@pytest.mark.parametrize("network", ["diffrgbd", "dtminet"])
def test_checkpoint_format_1(tmp_path, network):
    header = gzip.decompress(
        (HERE / f"1/{network}.header.gz").read_bytes()
    )
    entries = json.loads(header[8:])
    notes = json.loads(entries.pop("__metadata__")["rgbdlab"])
    size = max(entry["data_offsets"][1] for entry in entries.values())
    numbers = np.random.default_rng(0).random(size // 4, np.float32)
    (tmp_path / checkpoint.FILE).write_bytes(header + numbers.tobytes())

    loaded = checkpoint.load(tmp_path)
    assert notes["config"].items() <= vars(loaded.config).items()
    stored = load_file(tmp_path / checkpoint.FILE)
    torch.testing.assert_close(dict(loaded.state_dict()), stored)


def test_record_format_1():
    record = records.read(HERE / "1/record.json")
    assert (
        records.score_table(record, "vst").loc["validation", "images"]
        == 2
    )
    assert "trained on 18 images" in records.caption(record)
