"""The public RGB-D benchmarks: their many names, and their sizes."""

import re
from typing import NamedTuple


class Benchmark(NamedTuple):
    name: str  # as in DiffRGBD's tables
    aliases: str
    test: int  # images in the standard split
    train: int = 0


BENCHMARKS = [
    Benchmark("NJU2K", "njud njud2k njud2000 nju2000", 500, 1485),
    Benchmark("NLPR", "", 300, 700),
    Benchmark("DUT", "dutrgbd dutlfdepth dutlf dutd", 400, 800),
    Benchmark("STERE", "stereo stere1000 stereo1000 stereo797", 1000),
    Benchmark("SIP", "", 929),
    Benchmark("LFSD", "", 100),
    Benchmark("SSD", "", 80),
    Benchmark("DES", "rgbd135", 135),
]


def identify(name: str) -> Benchmark | None:
    """The benchmark that a folder's name stands for, if any."""
    plain = re.sub(r"[\W_]|(test|train)(set)?", "", name.lower())
    for benchmark in BENCHMARKS:
        if (
            plain
            in f"{benchmark.name.lower()} {benchmark.aliases}".split()
        ):
            return benchmark
    return None


def caveat(name: str, images: int, split: str = "test") -> str:
    """Why a set's scores cannot stand beside published ones, or ""."""
    benchmark = identify(name)
    if benchmark is None or images == getattr(benchmark, split):
        return ""
    return (
        f"{name} has {images:,} {split} images, and the standard "
        f"{benchmark.name} has {getattr(benchmark, split):,}: scores "
        "are not comparable with published figures"
    )
