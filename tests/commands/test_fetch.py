"""Downloads, from a server on loopback."""

import errno
import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pooch
import pytest

import recsure
from recsure.io import fetch


@pytest.fixture
def faults():
    """What goes wrong with the next requests, in order."""
    return []


@pytest.fixture
def archive(tmp_path, monkeypatch, faults):
    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            match faults.pop(0) if faults else None:
                case "cut":
                    with self.send_head() as file:
                        self.wfile.write(file.read(50))
                case "busy":
                    self.send_error(503)
                case "hung up":
                    pass
                case None:
                    super().do_GET()

        def log_message(self, *arguments):
            pass

    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))
    path = tmp_path / "served/movielens/ml-10m.zip"
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as packed:
        packed.writestr("ml-10M100K/ratings.dat", "1::2::3::978300760\n2::2::5::978300760\n")
        packed.writestr("ml-10M100K/README.html", "Terms")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("RECSURE_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch.platformdirs, "user_cache_dir", lambda name: tmp_path / "cache")
    yield path
    server.shutdown()
    server.server_close()


@pytest.fixture
def published(archive, monkeypatch):
    monkeypatch.setitem(
        fetch.DATA_SETS, "ml-10m", fetch.DataSet("movielens", hashlib.sha256(archive.read_bytes()).hexdigest())
    )


def test_downloads_once_and_points_to_the_terms(archive, published, cli):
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


def test_a_dropped_download_is_tried_again(published, faults, cli):
    faults += ["cut", "hung up", "busy"]
    assert len(recsure.load(cli("fetch ml-10m").out.strip())) == 2
    assert not faults


def test_a_download_that_keeps_dropping_is_given_up(published, faults, cli, tmp_path):
    faults += ["cut"] * 9
    result = cli("fetch ml-10m")
    assert (result.status, "cannot fetch" in result.err, len(faults)) == (2, True, 5)
    assert not list((tmp_path / "cache/data").iterdir())


@pytest.mark.parametrize("fault, status", [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 2)])
def test_an_interrupted_unpacking_leaves_no_folder(published, cli, fault, status, monkeypatch, tmp_path):
    def extract_and_fail(packed, name, folder):
        packed.extractall(folder, [name])
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "extract", extract_and_fail)
        assert cli("fetch ml-10m").status == status
    assert [path.name for path in (tmp_path / "cache/data").iterdir()] == ["ml-10m.zip"]
    assert len(recsure.load(cli("fetch ml-10m").out.strip())) == 2


def test_cut_and_missing_files_are_put_right(published, cli):
    folder = Path(cli("fetch ml-10m").out.strip())
    whole = (folder / "ratings.dat").read_text()
    (folder / "ratings.dat").write_text(whole[:19])
    (folder / "README.html").rename(folder / "mine.txt")
    assert cli("fetch ml-10m").out.strip() == str(folder)
    found = {path.name: path.read_text() for path in folder.iterdir()}
    assert found == {"ratings.dat": whole, "README.html": "Terms", "mine.txt": "Terms"}
