from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest

from lotus_od.corpus import adbench
from lotus_od.errors import LotusError

SHARED = Path(__file__).parents[3] / "shared" / "data" / "adbench"
# The hashes are those that `git hash-object` prints for these contents.
INDEX = [
    adbench.AdbenchFile("first", "first", "ce013625030ba8dba906f756967f9e9ca394464a"),
    adbench.AdbenchFile("second", "second", "cc628ccd10742baea8241c5924df992b5c019f71"),
]


@pytest.fixture
def site(monkeypatch):
    site = SimpleNamespace(files={"/first.npz": b"hello\n", "/second.npz": b"world\n"}, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(200 if site.files[self.path] else 404)
            self.send_header("Content-Length", "6")
            self.end_headers()
            self.wfile.write(site.files[self.path])

    monkeypatch.setattr(adbench, "adbench_index", lambda: INDEX)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        yield site
        server.shutdown()


@pytest.mark.parametrize(
    ("served", "message"), [(b"WORLD\n", "hash"), (b"wor", "resume"), (b"", "404")]
)
def test_a_bad_file_is_not_saved_and_the_next_run_resumes(site, tmp_path, served, message):
    site.files["/second.npz"] = served
    with pytest.raises(LotusError, match=message):
        adbench.download_adbench(tmp_path, site.url)
    assert [path.name for path in tmp_path.iterdir()] == ["first.npz"]

    site.files["/second.npz"] = b"world\n"
    paths = adbench.download_adbench(tmp_path, site.url)
    assert [path.read_bytes() for path in paths] == [b"hello\n", b"world\n"]
    assert site.asked.count("/first.npz") == 1


def test_another_file_of_the_same_name_is_left_alone(site, tmp_path):
    (tmp_path / "first.npz").write_bytes(b"mine")
    with pytest.raises(LotusError, match="differs"):
        adbench.download_adbench(tmp_path, site.url)
    assert (tmp_path / "first.npz").read_bytes() == b"mine"


@pytest.mark.skipif(not SHARED.is_dir(), reason="The ADBench tables are not here.")
def test_the_index_has_the_hashes_of_the_real_files():
    index = {entry.name: entry for entry in adbench.adbench_index()}
    assert len(index) == 47
    # This copy of backdoor comes from another archive.
    paths = [path for path in SHARED.glob("*.npz") if path.stem != "3_backdoor"]
    assert paths
    assert all(index[path.stem].matches(path.read_bytes()) for path in paths)
