"""Time and peak memory of each interface, on small and large inputs.

python benchmarks/interfaces.py RUN [--setting sampling_steps=1]
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

WRITE = """
import sys, pathlib
from rgbdlab.bench.cases import write_scenes
write_scenes(pathlib.Path(sys.argv[1]), *map(int, sys.argv[2:]))
"""
# The time of the call alone, once the run is loaded
CALL = """
import sys, time
from rgbdlab.inference import Predictor
run, *paths = sys.argv[1:5]
predictor = Predictor(run, **dict(s.split("=") for s in sys.argv[5:]))
start = time.perf_counter()
predictor.write(*paths)
print(f"(the call: {time.perf_counter() - start:.2f} s)")
"""
INPUTS = {
    "1 pair": (1, 480, 640),
    "24 MP": (1, 4000, 6000),
    "300": (300, 480, 640),
    "3,000": (3000, 480, 640),
}


def measure(name: str, *arguments: object, repeats: int = 1) -> None:
    """Run Python. This process stays small; the peak is its child's."""
    command, times = [sys.executable, *map(str, arguments)], []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True
        )
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        assert status == 0
    note = output.strip() if "the call" in output else ""
    seconds, peak = (
        statistics.median(times),
        usage.ru_maxrss * 1024 / 1e9,
    )
    print(
        f"{name:24}{seconds:7.2f} s {peak:5.2f} GB {note}", flush=True
    )


def main(run: Path, setting: list[str] | None = None) -> None:
    cli, settings = ("-m", "rgbdlab"), setting or []
    measure("--help", *cli, "--help", repeats=5)
    for name, size in {"10": (10, 480, 640), **INPUTS}.items():
        with TemporaryDirectory() as scratch:
            write = [
                sys.executable,
                "-c",
                WRITE,
                scratch,
                *map(str, size),
            ]
            subprocess.run(write, check=True)
            rgb, depth, out, maps, masks = (
                Path(scratch, part)
                for part in ("RGB", "depth", "out", "maps", "GT")
            )
            measure(f"evaluate, {name}", *cli, "evaluate", maps, masks)
            if name not in INPUTS:
                continue
            if size[0] == 1:
                rgb, depth = rgb / "0.jpg", depth / "0.png"
                out = out / "0.png"
            options = [f"--out={out}", f"--checkpoint={run}"]
            options += [f"--set={s}" for s in settings]
            measure(
                f"predict, {name}",
                *cli,
                "predict",
                rgb,
                depth,
                *options,
            )
            measure(
                f"Python, {name}",
                "-c",
                CALL,
                run,
                rgb,
                depth,
                out,
                *settings,
            )


if __name__ == "__main__":
    typer.run(main)
