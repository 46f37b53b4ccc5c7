import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from sesgo import SesgoError
from sesgo.benchmarks import edos
from sesgo.benchmarks.downloads import Download, download

CONTENT = b"id,text\n1,Hello\n"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Gives the address of a file with this content, on a server of our own."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "site").mkdir()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()

        def serve(content):
            (tmp_path / "site" / "file").write_bytes(content)
            return f"http://127.0.0.1:{server.server_port}/file"

        yield serve
        server.shutdown()


def fetch(url, folder):
    return Download("set.csv", url, len(CONTENT), hashlib.sha256(CONTENT).hexdigest()).fetch(folder)


def test_a_verified_file_is_saved_once(mirror, tmp_path):
    path = fetch(mirror(CONTENT), tmp_path / "out")
    assert fetch(mirror(b"changed"), tmp_path / "out") == path
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == CONTENT


@pytest.mark.parametrize("content", [CONTENT[:-3], CONTENT + b"more", CONTENT.upper()])
def test_a_cut_or_altered_file_is_not_saved(mirror, tmp_path, content):
    with pytest.raises(SesgoError, match="checksum"):
        fetch(mirror(content), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_users_file_of_the_same_name_is_kept(mirror, tmp_path):
    (tmp_path / "set.csv").write_text("mine")
    with pytest.raises(SesgoError, match="exists"):
        fetch(mirror(CONTENT), tmp_path)
    assert (tmp_path / "set.csv").read_text() == "mine"


def test_failures_name_their_cause(mirror, tmp_path):
    with pytest.raises(SesgoError, match="404"):
        download("edos", tmp_path, url=mirror(CONTENT) + "-missing")
    with pytest.raises(SesgoError, match="registration"):
        download("exist2021", tmp_path, url=mirror(CONTENT))


def test_the_command_fetches_both_hurtlex_files_and_names_their_terms(run, shared, mirror, tmp_path):
    folder = mirror(b"").removesuffix("file")
    for path in (shared / "research" / "hurtlex").glob("*.tsv"):
        (tmp_path / "site" / path.name).write_bytes(path.read_bytes())
    done = run("data", "get", "hurtlex", "--url", folder, cwd=tmp_path)
    assert [(tmp_path / line).name for line in done.stdout.split()] == ["hurtlex_EN.tsv", "hurtlex_ES.tsv"]
    assert "non-commercial" in done.stderr


def test_the_command_accepts_the_real_edos_file(run, shared, mirror, tmp_path):
    content = (shared / "open" / "edos" / edos.FILE).read_bytes()
    done = run("data", "get", "edos", "--url", mirror(content), cwd=tmp_path)
    assert (tmp_path / done.stdout.strip()).read_bytes() == content
