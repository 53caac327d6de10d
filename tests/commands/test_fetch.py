"""Downloads, from a server on loopback."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import recsure
from recsure.io import fetch


@pytest.fixture
def archive(tmp_path, monkeypatch):
    path = tmp_path / "served/movielens/ml-10m.zip"
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as packed:
        packed.writestr("ml-10M100K/ratings.dat", "1::2::3::978300760\n2::2::5::978300760\n")
        packed.writestr("ml-10M100K/README.html", "Terms")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("RECSURE_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch.platformdirs, "user_cache_dir", lambda name: tmp_path / "cache")
    yield path
    server.shutdown()
    server.server_close()


def test_downloads_once_and_points_to_the_terms(archive, cli, monkeypatch):
    monkeypatch.setitem(
        fetch.DATA_SETS, "ml-10m", fetch.DataSet("movielens", hashlib.sha256(archive.read_bytes()).hexdigest())
    )
    first = cli("fetch ml-10m")
    assert first.out.endswith("ml-10M100K\n")
    assert "README.html" in first.err
    assert len(recsure.load(first.out.strip())) == 2
    archive.unlink()
    assert cli("fetch ml-10m").out == first.out


@pytest.mark.parametrize("name, message", [("ml-10m", "checksum"), ("ml-1m", "404"), ("netflix", "ml-100k, ml-1m")])
def test_failures_leave_nothing_behind(archive, cli, name, message, tmp_path):
    result = cli("fetch", name)
    assert (result.status, message in result.err) == (2, True)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
