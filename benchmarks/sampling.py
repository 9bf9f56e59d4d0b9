"""S-measure against time for DiffRGBD's cheaper samplers.

python benchmarks/sampling.py RUN DATA [--on ECSSD] [--only "T=1"]
"""

import time
from pathlib import Path

import numpy as np
import torch
import typer

from rgbdlab import checkpoint, metrics
from rgbdlab.bench.plain import make_plain
from rgbdlab.data.samples import stack
from rgbdlab.data.splits import load_splits
from rgbdlab.engine import Engine
from rgbdlab.inference import to_map

SETTINGS = {
    **{f"T={n}": {"sampling_steps": n} for n in (10, 5, 3, 2, 1)},
    **{f"encode_every={n}": {"encode_every": n} for n in (4, 10)},
    "exit_tolerance=0.005": {"exit_tolerance": 0.005},
}


def main(
    run: Path,
    data: Path,
    on: str = "validation",
    images: int = 96,
    only: list[str] | None = None,
    precision: str = "auto",
) -> None:
    baseline = make_plain(checkpoint.load(run))
    splits, side = (
        load_splits(baseline.config, data),
        baseline.config.side,
    )
    items = ({"validation": splits.validation} | splits.test)[on][
        :images
    ]
    samples = [item.load() for item in items]
    inputs = [stack(side, side, s.rgb, s.depth) for s in samples]

    # Before any Engine exists, so with the default allocator too
    times = []
    for x in torch.from_numpy(np.stack(inputs[:7])).split(1):
        start = time.perf_counter()
        with torch.no_grad():
            baseline.predict(x[:, :3] / 255, x[:, 3:] / 255)
        times.append(time.perf_counter() - start)
    plain = np.median(times)
    print(
        f"baseline: {plain:.3f} s an image; {len(items)} images of {on}"
    )

    first = None
    for name in only or SETTINGS:
        settings = SETTINGS[name] | {"precision": precision}
        engine = Engine(checkpoint.load(run, **settings))
        start = time.perf_counter()
        maps = list(engine(inputs))
        seconds = (time.perf_counter() - start) / len(maps)
        s = np.array(
            [
                metrics.pysod(to_map(m, x.mask.shape), x.mask)[
                    "s_measure"
                ]
                for m, x in zip(maps, samples)
            ]
        )
        first = s if first is None else first
        error = (s - first).std(ddof=1) / len(s) ** 0.5
        print(
            f"{name:21} {seconds:.3f} s {plain / seconds:5.1f}x  "
            f"S {s.mean():.4f} "
            f"({(s - first).mean():+.4f} ± {error:.4f})",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
