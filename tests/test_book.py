import re
import shutil
from pathlib import Path

import nbformat
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rgbdlab.book import build_book, select
from rgbdlab.config import NETWORKS, configure
from rgbdlab.data.splits import load_splits
from rgbdlab.errors import InputError
from rgbdlab.experiments import records, runs
from rgbdlab.experiments.sources import load_runs

ROOT = Path(__file__).parents[1]


def s_measure(record, name):
    return records.score_table(record).loc[name, "s_measure"]


@pytest.mark.parametrize("path", select(ROOT, []), ids=lambda p: p.stem)
def test_a_chapter_takes_the_book_s_parameters(path):
    cells = nbformat.read(path, 4).cells
    (cell,) = (
        c for c in cells if "parameters" in c.metadata.get("tags", [])
    )
    assert re.findall(r"^\w+", cell.source, re.M) == ["profile", "data"]
    check = "begin(profile=profile, data=data)"
    assert check in cells[cells.index(cell) + 1].source
    assert path.stem in (ROOT / "_toc.yml").read_text()


def test_a_misspelt_parameter_stops_a_chapter(tmp_path):
    with pytest.raises(
        papermill.PapermillExecutionError,
        match="'profle'.*profile, data",
    ):
        papermill.execute_notebook(
            select(ROOT, ["2"])[0],
            None,
            {"profle": "laptop"},
            cwd=tmp_path,
        )


def test_chapters_are_found_by_number_stem_or_path():
    names = ["2", "02-scoring", "book/02-scoring.ipynb"]
    assert set(select(ROOT, names)) == {ROOT / "book/02-scoring.ipynb"}
    with pytest.raises(InputError, match="01-task-and-data"):
        select(ROOT, ["99"])


def test_parameters_reach_the_page_and_a_failing_cell_fails(
    tmp_path, monkeypatch
):
    cells = [
        new_markdown_cell("# Title"),
        new_code_cell(
            "profile = 'smoke'", metadata={"tags": ["parameters"]}
        ),
        new_code_cell(
            "assert profile != 'smoke'\nprint(profile.upper())"
        ),
    ]
    metadata = nbformat.read(select(ROOT, ["1"])[0], 4).metadata
    shutil.copytree(ROOT / "book/static", tmp_path / "book/static")
    notebook = new_notebook(cells=cells, metadata=metadata)
    nbformat.write(notebook, tmp_path / "book/01-a.ipynb")
    shutil.copy(ROOT / "_config.yml", tmp_path)
    monkeypatch.setattr(shutil, "which", lambda _: None)  # no npm
    (tmp_path / "_toc.yml").write_text(
        "format: jb-book\nroot: book/01-a"
    )
    with pytest.raises(InputError, match="01-a.*AssertionError"):
        build_book(root=tmp_path)
    site = build_book(profile="laptop", root=tmp_path).parent
    assert "LAPTOP" in (site / "book/01-a.html").read_text()


@pytest.mark.parametrize("network", NETWORKS)
def test_smoke_learns_the_scenes(network):
    config = configure(network)
    splits = load_splits(config)
    # The chapter's own run, which `make book` may already have made
    folder = runs.run_folder(config, splits, ROOT / "book/runs")
    assert s_measure(runs.run(config, splits, folder), "scenes") >= 0.85


@pytest.mark.parametrize("network", NETWORKS)
def test_every_setting_is_documented(network):
    page = (ROOT / "book/reference/configuration.ipynb").read_text()
    assert not [
        k for k in vars(configure(network)) if f"`{k}`" not in page
    ]


@pytest.mark.parametrize("network", NETWORKS)
def test_the_readme_reports_the_recorded_run(network):
    record = load_runs("laptop")[network, "full"][0]
    row = (
        f"| {record['seconds'] / 60:.0f} min, one core "
        f"| {s_measure(record, 'ECSSD'):.3f} "
        f"| {s_measure(record, 'NLPR-model-labelled'):.3f} |"
    )
    assert row in (ROOT / "README.md").read_text()
