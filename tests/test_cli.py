import json
import subprocess
import sys

import pytest


def rgbdlab(*arguments, python=()):
    command = [
        sys.executable,
        *python,
        "-m",
        "rgbdlab",
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True)


def test_train_predict_evaluate(tmp_path, data_folder):
    run, maps, test = (
        tmp_path / "run",
        tmp_path / "maps",
        data_folder / "test/B",
    )
    done = rgbdlab(
        *("train", "diffrgbd", "--variant", "no-fft"),
        *("--seed", 3, "--set", "steps=2"),
        *("--set", "batch_size=2", "--data", data_folder, "--out", run),
    )
    assert done.returncode == 0, done.stderr
    assert (
        "s_measure" in done.stdout and "near as bright" in done.stderr
    )
    names = sorted(path.name for path in run.iterdir())
    assert names == ["loss.png", "model.safetensors", "record.json"]
    config = json.loads((run / "record.json").read_text())["config"]
    assert (config["seed"], config["tsrm_filter"]) == (3, False)

    done = rgbdlab(
        *("predict", test / "RGB", test / "depth", "--out", maps),
        *("--checkpoint", run, "--steps", 1, "--near", "bright"),
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr

    result = json.loads(
        rgbdlab("evaluate", maps, test / "GT", "--json").stdout
    )
    assert (result.pop("protocol"), result.pop("images")) == (
        "pysod",
        4,
    )
    assert set(result) == {"mae", "s_measure", "weighted_f"} | {
        f"{kind}_{m}"
        for kind in ("mean", "max", "adaptive")
        for m in "fe"
    }


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("train dtminet --out x --variant nope", "no-edge"),
        ("train dtminet --out x --set steps", "KEY=VALUE"),
        ("train dtminet --out x --set network=diffrgbd", "network"),
        ("evaluate nowhere nowhere", "nowhere is not a folder"),
        ("evaluate . . --protocol matlab", "pysod, vst"),
        ("book --profile labtop", "laptop"),
        ("data fetch nope --out x", "laptop"),
        ("data check nowhere", "nowhere is not a folder"),
        ("ablate diffrgbd-1", "diffrgbd-3"),
        ("tables --format html", "latex"),
        ("bench nope", "evaluate"),
    ],
)
def test_mistakes_get_a_message_not_a_traceback(arguments, message):
    done = rgbdlab(*arguments.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: ") and message in done.stderr


def test_data_is_fetched_checked_and_marked(tmp_path, write_set):
    own, data = (
        write_set(tmp_path / "STEREO", [0, 1]),
        tmp_path / "data",
    )
    done = rgbdlab(
        *("data", "fetch", "STERE", "--out", data),
        *("--archive", f"STERE={own}"),
    )
    assert done.stdout.strip() == str(data / "test/STERE"), done.stderr
    masks, sheet = data / "test/STERE/GT", tmp_path / "sheet.png"
    scored = rgbdlab("evaluate", masks, masks, "--json")
    assert json.loads(scored.stdout)["comparable"] is False
    assert "standard STERE has 1,000" in scored.stderr

    (masks / "1.png").unlink()
    done = rgbdlab("data", "check", data, "--sheet", sheet)
    assert done.returncode == 1 and "RGB/1.png" in done.stderr
    assert "not comparable" in done.stdout and sheet.exists()


def test_scoring_does_not_wait_for_torch(data_folder):
    masks = data_folder / "test/B/GT"
    done = rgbdlab(
        "evaluate", masks, masks, python=["-X", "importtime"]
    )
    assert "s_measure" in done.stdout and "numpy" in done.stderr
    assert "torch" not in done.stderr
