"""Fetching, from a loopback server, of archives that are made here."""

import hashlib
import io
import shutil
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from rgbdlab.config import configure
from rgbdlab.data import archives, fetch
from rgbdlab.data.splits import load_splits
from rgbdlab.errors import InputError


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, out):
        cut = self.server.cut  # after promising the whole length
        out.write(source.read(2000 if cut else -1))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves tmp_path/www, and stands in for every real address."""
    (www := tmp_path / "www").mkdir()
    handler = partial(Handler, directory=www)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.cut, server.www = False, www
        url = f"http://127.0.0.1:{server.server_port}"
        for name, real in fetch.ADDRESSES.items():
            kind = "drive" if real.startswith(fetch.DRIVE) else "web"
            ours = f"{url}/{kind}-{name}.zip"
            monkeypatch.setitem(fetch.ADDRESSES, name, ours)
        monkeypatch.setattr(fetch, "DRIVE", f"{url}/drive-")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(
            target=server.serve_forever, args=[0.01]
        ).start()
        yield server
        server.shutdown()


@pytest.fixture
def pack(tmp_path, write_set):
    def pack(path, sets, kind="zip", names=("RGB", "depth", "GT")):
        tree = tmp_path / "trees" / path.name
        for folder, numbers in sets.items():
            write_set(tree / folder, numbers, names)
        return shutil.make_archive(path, kind, tree)

    return pack


def listing(folder):
    return sorted(
        path.relative_to(folder).as_posix()
        for path in folder.glob("[!.]*/*/RGB/*")
    )


def test_the_papers_sets_are_laid_out(tmp_path, server, pack, caplog):
    training = {
        "RGBD/NJUD/trainset": [0, 1],
        "RGBD/NLPR/trainset": [2],
        "RGBD/DUTLF-Depth/trainset": [3],
    }
    pack(server.www / "drive-train", training)
    both = {"NJUD/trainset": [0, 1], "NJUD/testset": [4]}
    pack(server.www / "drive-NJU2K", both)
    pack(server.www / "drive-STERE", {"STERE": [5]})
    out = tmp_path / "data"
    fetch.fetch(["train", "NJU2K", "STERE"], out)
    assert listing(out) == [
        "test/NJU2K/RGB/4.png",
        "test/STERE/RGB/5.png",
        "train/DUT/RGB/3.png",
        "train/NJU2K/RGB/0.png",
        "train/NJU2K/RGB/1.png",
        "train/NLPR/RGB/2.png",
    ]
    assert "standard STERE has 1,000" in caplog.text
    assert (
        len(load_splits(configure("dtminet", "paper"), out).train) == 4
    )

    (mine := out / "test/STERE/notes.txt").write_text("mine")
    shutil.rmtree(server.www)
    fetch.fetch(["STERE"], out)
    assert mine.read_text() == "mine"


def test_the_laptop_set_is_thinned_and_gets_depth(
    tmp_path, server, pack, monkeypatch
):
    names = "DUTS-TR-Image", "unused", "DUTS-TR-Mask"
    made = {
        "DUTS-TR": ({"DUTS-TR": range(7)}, names),
        "ECSSD": ({".": range(1, 9)}, ("images", "a", "b")),
        "ECSSD-masks": (
            {".": range(1, 9)},
            ("a", "b", "ground_truth_mask"),
        ),
    }
    for name, (sets, folders) in made.items():
        path = server.www / f"web-{name}"
        pack(path, sets, names=folders)
        content = path.with_suffix(".zip").read_bytes()
        checksum = hashlib.sha256(content).hexdigest()
        monkeypatch.setitem(fetch.SHA256, name, checksum)
    calls = []

    def green(photo):
        calls.append(1)
        return photo[..., 1]

    monkeypatch.setattr(fetch, "DepthEstimator", lambda _: green)
    out = tmp_path / "data"
    fetch.fetch(["laptop"], out)
    assert listing(out) == [
        "test/ECSSD/RGB/4.png",
        "test/ECSSD/RGB/8.png",
        "train/DUTS-TR/RGB/0.png",
        "train/DUTS-TR/RGB/5.png",
    ]
    rgb, depth = (
        np.asarray(Image.open(out / f"test/ECSSD/{role}/8.png"))
        for role in ("RGB", "depth")
    )
    assert np.array_equal(depth, rgb[..., 1])
    shutil.rmtree(out / "test")
    fetch.fetch(["laptop"], out)
    assert len(calls) == 4  # estimates outlive an interruption


@pytest.mark.parametrize("fault", ["cut", "missing", "a web page"])
def test_a_broken_download_leaves_nothing(
    tmp_path, server, pack, fault
):
    server.cut = fault == "cut"
    if fault == "cut":
        pack(server.www / "drive-SIP", {"SIP": [0]})
    if fault == "a web page":
        (server.www / "drive-SIP.zip").write_text("<p>Quota exceeded")
    out = tmp_path / "data"
    with pytest.raises(InputError, match="SIP"):
        fetch.fetch(["SIP"], out)
    assert [p.name for p in out.rglob("*")] == [".downloads"]

    server.cut = False
    pack(server.www / "drive-SIP", {"SIP": [0]})
    fetch.fetch(["SIP"], out)
    assert listing(out) == ["test/SIP/RGB/0.png"]


def test_a_wrong_checksum_is_refused(
    tmp_path, server, pack, monkeypatch
):
    monkeypatch.setattr(fetch, "DepthEstimator", lambda _: None)
    pack(server.www / "web-DUTS-TR", {"DUTS-TR": [0]})
    with pytest.raises(InputError, match="SHA256"):
        fetch.fetch(["DUTS-TR"], tmp_path / "data")
    assert not list((tmp_path / "data/.downloads").iterdir())


@pytest.mark.parametrize("kind", ["zip", "gztar", "folder"])
def test_the_user_s_own_download(tmp_path, server, pack, kind):
    own = pack(
        tmp_path / "own", {"SSD": [0]}, kind.replace("folder", "zip")
    )
    own = str(tmp_path / "trees/own/SSD") if kind == "folder" else own
    fetch.fetch(["SSD"], tmp_path / "data", {"SSD": own})
    assert listing(tmp_path / "data") == ["test/SSD/RGB/0.png"]
    with pytest.raises(InputError, match="no RGB folder for test/SIP"):
        fetch.fetch(["SIP"], tmp_path / "data", {"SIP": own})


def test_an_archive_cannot_write_outside(tmp_path, server):
    (outside := tmp_path / "outside").mkdir()
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        link = tarfile.TarInfo("SSD/RGB")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        tar.addfile(link)
        for name in [
            "SSD/RGB/x.png",
            "../../../../outside/depth/x.png",
            f"{outside}/GT/x.png",
            "SSD/GT/..\\..\\..\\y.png",
        ]:
            item = tarfile.TarInfo(name)
            item.size = 1
            tar.addfile(item, io.BytesIO(b"x"))
    out = tmp_path / "data"
    fetch.fetch(["SSD"], out, {"SSD": str(tmp_path / "a.tar")})
    assert sorted(tmp_path.rglob("*.png")) == [
        out / f"test/SSD/{role}/x.png"
        for role in ("GT", "RGB", "depth")
    ]


def test_a_bomb_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_FILE", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("RGB/x.png", bytes(1001))
    with pytest.raises(InputError, match="too large at RGB/x.png"):
        list(archives.members(tmp_path / "a.zip"))
