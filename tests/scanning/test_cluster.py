"""Scans on a real local Ray cluster."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from sesgo import benchmarks


@pytest.fixture
def posts(tmp_path):
    texts = [example.text for example in benchmarks.load("written", Path(), "train")[:2500]]
    path = tmp_path / "posts.jsonl"
    rows = [{"text": text, "mixed": [n, "one", None, {"a": 1}][n % 4]} for n, text in enumerate([*texts, ""])]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_the_records_are_the_same_even_if_a_worker_is_killed(run, posts, tmp_path):
    output = tmp_path / "results.jsonl"
    command = [sys.executable, "-m", "sesgo", "scan", "--ray", posts, "-o", output, "--threshold", "0.5"]
    results = tmp_path / "results.jsonl.partial" / "results"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as scan:
        while scan.poll() is None and not (results.exists() and results.stat().st_size):
            time.sleep(0.02)
        family = psutil.Process(scan.pid).children(recursive=True)
        next(process for process in family if "MapWorker" in " ".join(process.cmdline())).kill()
        assert not output.exists()
        summary = scan.communicate()[1]
    expected = run("scan", posts, "--threshold", "0.5")
    assert output.read_text() == expected.stdout and summary.endswith(expected.stderr)
    assert not psutil.wait_procs(family, timeout=30)[1]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_cluster_stays_on_loopback(tmp_path):
    watch = [
        "strace",
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=bind,connect",
        "--output",
        tmp_path / "trace",
    ]
    command = [*watch, sys.executable, "-m", "sesgo", "scan", "-", "--explain", "--ray"]
    done = subprocess.run(
        command, input=b'{"text": "Women are too stupid to vote"}', capture_output=True, check=True
    )
    assert json.loads(done.stdout)["evidence"]
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"(.*?)"', (tmp_path / "trace").read_text()))
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
