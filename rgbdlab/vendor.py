"""Put the site's scripts beside it, so that it needs no network."""

import logging
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)
PACKAGES = {
    "mathjax@3.2.2": ["es5/tex-svg-full.js"],
    "@jupyter-widgets/html-manager@1.0.15": [
        "dist/embed.js",
        "dist/1551f4f60c37af51121f.woff2",
    ],
}
SPHINX = {
    "mathjax_path": "vendor/tex-svg-full.js",
    "nb_ipywidgets_js": {
        "vendor/embed.js": {},
        "widgets-mathjax.js": {},
    },
}


def vendor_scripts(cache: Path, static: Path) -> dict[str, Any]:
    """Fill ``static/vendor``, and return Sphinx's settings for it.

    Without npm there are none, and pages load the scripts from the web.
    """
    cache.mkdir(parents=True, exist_ok=True)
    for package, files in PACKAGES.items():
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
        (static / "vendor").mkdir(exist_ok=True)
        with tarfile.open(archive) as tar:
            for file in files:
                content = tar.extractfile(f"package/{file}")
                assert content
                path = static / "vendor" / Path(file).name
                path.write_bytes(content.read())
    return SPHINX
