"""Every download here is from a server on the loopback address."""

import hashlib
import http.server
import io
import os
import tarfile
import threading
from pathlib import Path

import pytest
from support import run, write


@pytest.fixture(scope="module")
def mirror(sample):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(sample / "sample.sgm", "reut2-000.sgm")
        archive.add(sample / "sample.sgm", "../outside.sgm")
    data = packed.getvalue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data[:100] if self.path == "/cut" else data)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", hashlib.sha256(data).hexdigest()
        server.shutdown()


def fetch(*options, status=0):
    return run("fetch", "reuters21578", *options, status=status, env=os.environ | {"no_proxy": "127.0.0.1"})


def test_the_next_mirror_is_tried_and_only_top_level_files_are_unpacked(mirror, table):
    address, checksum = mirror
    fetch("--url", f"{address}/missing", "--url", f"{address}/whole", "--sha256", checksum)
    assert os.listdir() == ["reuters21578"] and run("extract", "reuters21578").stdout == table.read_text()


@pytest.mark.parametrize(("path", "cause"), [("whole", "checksum"), ("cut", "checksum"), ("missing", "Not Found")])
def test_a_failure_leaves_nothing(mirror, path, cause):
    assert cause in fetch("--url", f"{mirror[0]}/{path}", status=1).stderr and os.listdir() == []


def test_an_edited_file_is_not_replaced():
    write("sample/sample.sgm", "mine")
    run("fetch", "sample", status=1)
    assert Path("sample/sample.sgm").read_text() == "mine"
