"""Execute the chapters with papermill, and build the site from them."""

import logging
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import papermill
import yaml

from rgbdlab.config import PROFILES
from rgbdlab.errors import InputError, pick
from rgbdlab.vendor import vendor_scripts

log = logging.getLogger(__name__)
STAGE = Path("_build", "stage")


def select(root: Path, names: Sequence[str]) -> list[Path]:
    """The chapters named by number, stem or path; all if none is."""
    chapters = sorted((root / "book").glob("[0-9]*.ipynb"))
    if not chapters:
        raise InputError(
            f"There are no chapters in {root / 'book'}. "
            "Run this from the top of the rgbdlab checkout"
        )
    stems = {path.stem: path for path in chapters}
    numbers = {stem.split("-")[0]: stem for stem in stems}
    return [
        pick(
            stems,
            numbers.get(name.zfill(2), Path(name).stem),
            "chapter",
        )
        for name in names
    ] or chapters


def stage_sources(root: Path, stage: Path) -> None:
    """Copy the book to ``stage``, keeping chapters executed earlier."""
    earlier = {p: p.read_bytes() for p in stage.glob("book/*.ipynb")}
    if stage.exists():
        shutil.rmtree(stage)
    ignore = shutil.ignore_patterns(".*", "runs")
    shutil.copytree(root / "book", stage / "book", ignore=ignore)
    for path in earlier.keys() & set(stage.glob("book/*.ipynb")):
        path.write_bytes(earlier[path])
    shutil.copy(root / "_toc.yml", stage)
    config = yaml.safe_load((root / "_config.yml").read_bytes())
    config["execute"]["execute_notebooks"] = "off"
    config["sphinx"]["config"] |= vendor_scripts(
        root / "_build" / "npm", stage / "book" / "static"
    )
    (stage / "_config.yml").write_text(yaml.safe_dump(config))


def execute(path: Path, root: Path, parameters: dict[str, str]) -> None:
    """Run a notebook, and put the result in its place on the stage."""
    log.info(f"executing {path.name}")
    draft = root / "_build" / path.name
    try:
        papermill.execute_notebook(
            path, draft, parameters, cwd=path.parent
        )
    except papermill.PapermillExecutionError as error:
        raise InputError(
            f"{path.name} failed with {error.ename}: {error.evalue}\n"
            f"The traceback is in {draft}"
        ) from error
    draft.replace(root / STAGE / path.relative_to(root))


def build_book(
    chapters: Sequence[str] = (),
    profile: str = "smoke",
    data: str | Path | None = None,
    root: str | Path = ".",
) -> Path:
    """Build the site, and return its front page.

    A failing cell or a Sphinx warning fails the build.
    """
    pick(PROFILES, profile, "profile")
    root = Path(root).resolve()
    selected, stage = select(root, chapters), root / STAGE
    # papermill shows what it injects, so inject only what differs.
    parameters = {"profile": profile} if profile != "smoke" else {}
    if data:
        parameters["data"] = str(Path(data).resolve())
    stage_sources(root, stage)
    for path in selected:
        execute(path, root, parameters)
    pages = "book/index.ipynb", "book/reference/*.ipynb"
    for path in sorted(p for page in pages for p in root.glob(page)):
        execute(path, root, {})
    main = "from jupyter_book.cli.main import main; main()"
    options = ["--path-output", str(root), "--all", "-W", "-q"]
    command = [
        sys.executable,
        "-c",
        main,
        "build",
        str(stage),
        *options,
    ]
    # Standard output (1) is for results, so the log goes to 2.
    if subprocess.run(command, stdout=2).returncode:
        raise InputError("jupyter-book failed; its messages are above")
    return root / "_build" / "html" / "index.html"
