"""The ``rgbdlab`` command: thin shells over the package's functions.

Imports are lazy, as torch alone takes seconds.
"""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer
lazy import pandas as pd

from rgbdlab.errors import InputError
lazy from rgbdlab import evaluation
lazy from rgbdlab.bench.runner import benchmark, to_text
lazy from rgbdlab.book import build_book
lazy from rgbdlab.data.check import check
lazy from rgbdlab.data.fetch import fetch
lazy from rgbdlab.data.splits import load_splits
lazy from rgbdlab.experiments import ablations, records, runs, variants
lazy from rgbdlab.experiments.export import export
lazy from rgbdlab.inference import Predictor
lazy from rgbdlab.viz.curves import plot_loss
lazy from rgbdlab.viz.images import contact_sheet

app = Typer(
    help="RGB-D salient object detection, as a book you can run.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(data_app, name="data", help="Get and check data sets.")
Profile = Annotated[str, Option(help="smoke, laptop or paper.")]
Data = Annotated[
    Path | None,
    Option(help="A folder of {train,test}/<SET>/{RGB,depth,GT}."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a setting."),
]
DepthModel = Annotated[
    str, Option(help="A depth estimator on Hugging Face, or a folder.")
]
Tables = Annotated[
    list[str] | None, Argument(help="Such as diffrgbd-3; all if none.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def parse(settings: list[str] | None) -> dict[str, str]:
    for setting in settings or []:
        if "=" not in setting:
            raise InputError(f"Expected KEY=VALUE, not {setting!r}")
    return dict(setting.split("=", 1) for setting in settings or [])


@app.command()
def book(
    chapters: Annotated[list[str] | None, Argument()] = None,
    profile: Profile = "smoke",
    data: Data = None,
) -> None:
    """Execute the chapters, and build the site in _build/html."""
    print(build_book(chapters or (), profile, data))


@app.command()
def train(
    network: Annotated[str, Argument(help="diffrgbd or dtminet.")],
    out: Annotated[Path, Option(help="The run's folder.")],
    profile: Profile = "smoke",
    data: Data = None,
    variant: Annotated[str, Option(help="An ablation row.")] = "full",
    seed: int = 0,
    settings: Settings = None,
    test: Annotated[
        bool, Option(help="Score the test sets. Turn off while tuning.")
    ] = True,
) -> None:
    """Train a network, score it, and record the run."""
    overrides = {"seed": seed} | parse(settings)
    config = variants.variant(network, profile, variant, **overrides)
    record = runs.run(config, load_splits(config, data), out, test)
    if record:
        plot_loss(record["losses"], out / "loss.png")
        print(records.caption(record))
        if record["sets"]:
            print(records.score_table(record).round(4).to_string())


@app.command()
def predict(
    rgb: Annotated[Path, Argument(help="A photograph, or a folder.")],
    out: Annotated[Path, Option(help="A PNG file, or a folder.")],
    depth: Annotated[
        Path | None,
        Argument(help="Its depth map, or a folder. Else estimated."),
    ] = None,
    checkpoint: Annotated[
        str, Option(help="A folder from `train`.")
    ] = "packaged",
    cutout: Annotated[
        Path | None, Option(help="Also write the object, with alpha.")
    ] = None,
    overlay: Annotated[
        Path | None, Option(help="Also write it outlined in place.")
    ] = None,
    uncertainty: Annotated[
        Path | None, Option(help="Also write where samples disagree.")
    ] = None,
    steps: Annotated[
        int | None, Option(help="DiffRGBD's sampling steps.")
    ] = None,
    near: Annotated[
        str | None, Option(help="Whether near is bright or dark.")
    ] = None,
    depth_model: DepthModel = "Intel/dpt-large",
    settings: Settings = None,
) -> None:
    """Write 8-bit saliency maps, at the photographs' sizes."""
    overrides = parse(settings)
    if steps is not None:
        overrides["sampling_steps"] = str(steps)
    Predictor(checkpoint, depth_model, **overrides).write(
        rgb,
        depth,
        out,
        near,
        cutout=cutout,
        overlay=overlay,
        uncertainty=uncertainty,
    )


@app.command()
def evaluate(
    predictions: Path,
    masks: Path,
    protocol: Annotated[str, Option(help="pysod or vst.")] = "pysod",
    as_json: Json = False,
) -> None:
    """Score a folder of saliency maps against a folder of masks."""
    summary = evaluation.evaluate(predictions, masks, protocol)
    head = {"protocol": summary.protocol, "images": summary.images}
    if evaluation.set_caveat(masks, summary.images):
        head["comparable"] = False
    if as_json:
        print(json.dumps(head | summary.scores))
        return
    scores = {name: f"{v:.4f}" for name, v in summary.scores.items()}
    for name, value in (head | scores).items():
        print(f"{name:<11} {value}")


@app.command()
def ablate(
    tables: Tables = None,
    profile: Profile = "smoke",
    data: Data = None,
    seeds: int = 3,
    shard: Annotated[
        str,
        Option(metavar="I/N", help="Do only share I, from 0, of N."),
    ] = "0/1",
    out: Annotated[
        Path, Option(help="The folder of ablation runs.")
    ] = Path("runs/ablations"),
    only: Annotated[
        list[str] | None,
        Option(metavar="VARIANT", help="Run this row and no others."),
    ] = None,
    settings: Settings = None,
) -> None:
    """Train and score the rows of the ablation tables."""
    options = profile, data, seeds, shard, out, parse(settings)
    for path in ablations.ablate(tables or (), *options, only or ()):
        print(path)


@app.command()
def tables(
    names: Tables = None,
    profile: Profile = "laptop",
    form: Annotated[
        str, Option("--format", help="markdown, csv, latex or json.")
    ] = "markdown",
    runs: Annotated[
        Path | None,
        Option(help="By default runs/ablations, or else our runs."),
    ] = None,
    add: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=PATH",
            help="A run, or a folder of maps, to join the comparisons.",
        ),
    ] = None,
    data: Data = None,
) -> None:
    """Print the papers' tables, with what `ablate` has measured."""
    print(export(names or (), profile, form, runs, parse(add), data))


@data_app.command("fetch")
def fetch_data(
    sets: Annotated[
        list[str],
        Argument(help="paper, laptop, train or a set's name."),
    ],
    out: Annotated[Path, Option(help="The data folder to fill.")],
    archives: Annotated[
        list[str] | None,
        Option(
            "--archive",
            metavar="NAME=PATH",
            help="A file, folder or mirror to use for one archive.",
        ),
    ] = None,
    depth_model: DepthModel = "Intel/dpt-large",
) -> None:
    """Download data sets, and lay them out for training."""
    for folder in fetch(sets, out, parse(archives), depth_model):
        print(folder)


@data_app.command("check")
def check_data(
    folder: Path,
    sheet: Annotated[
        Path, Option(help="Where to draw the contact sheet.")
    ] = Path("contact-sheet.png"),
) -> None:
    """Report counts, polarity, bad files and train-test overlap."""
    report = check(folder)
    if report.samples:
        print(pd.DataFrame(report.rows).to_string(index=False))
        contact_sheet(report.samples, sheet)
        print(f"contact sheet: {sheet}")
    for note in report.notes:
        print(f"note: {note}")
    if report.problems:
        raise InputError("\n".join(sorted(report.problems)))


@app.command()
def bench(
    cases: Annotated[list[str] | None, Argument()] = None,
    as_json: Json = False,
) -> None:
    """Time each case against the plain way to write it."""
    results = benchmark(cases or ())
    print(json.dumps(results) if as_json else to_text(results))


def main() -> None:
    log = logging.getLogger("rgbdlab")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except (InputError, FloatingPointError, OSError) as error:
        sys.exit(f"error: {error}")
