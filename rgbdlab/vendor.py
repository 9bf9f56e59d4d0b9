"""Put the site's scripts beside it, so that it needs no network."""

import logging
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)
# For each npm package, how the names of the files that we need begin
PACKAGES = {
    "mathjax@4.1.3": ("tex-svg.js", "input/tex/", "a11y/assistive"),
    "@mathjax/mathjax-newcm-font@4.1.3": ("svg/dynamic/",),
    "@jupyter-widgets/html-manager@1.0.15": (
        "dist/embed.js",
        "dist/1551f4f60c37af51121f.woff2",
    ),
}
SPHINX = {
    "mathjax_path": "vendor/tex-svg.js",
    "mathjax3_config": {
        "loader": {"paths": {"mathjax-newcm": "[mathjax]"}},
        # Speech needs a web worker, which a page opened as a file may
        # not start. Screen readers get MathML instead.
        "options": {
            "menuOptions": {
                "settings": {"enrich": False, "assistiveMml": True}
            }
        },
    },
    "nb_ipywidgets_js": {
        "vendor/dist/embed.js": {},
        "widgets-mathjax.js": {},
    },
}


def vendor_scripts(cache: Path, static: Path) -> dict[str, Any]:
    """Fill ``static/vendor``, and return Sphinx's settings for it.

    Without npm there are none, and pages load the scripts from the web.
    """
    cache.mkdir(parents=True, exist_ok=True)
    for package, wanted in PACKAGES.items():
        name = package.lstrip("@").replace("/", "-").replace("@", "-")
        archive, npm = cache / f"{name}.tgz", shutil.which("npm")
        if npm and not archive.exists():
            subprocess.run(
                [npm, "pack", "-s", package], cwd=cache, stdout=2
            )
        if not archive.exists():
            log.warning(
                f"npm did not supply {package}, so the site will load "
                "its scripts from the web"
            )
            return {}
        with tarfile.open(archive) as tar:
            for file in tar:
                file.name = file.name.removeprefix("package/")
                if file.name.startswith(wanted):
                    tar.extract(file, static / "vendor")
    return SPHINX
