import gzip
import json
import os
import subprocess
import sys

import pytest

from sesgo import InputError
from sesgo.scanning import Scan
from sesgo.tables import read_results

TABLE = "id;Texto;score\n007;Women are too emotional to lead.;3\n2;¿Vas mañana?;-1\n3;[removed];0\n4;;0\n"


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.csv").write_bytes(TABLE.encode("cp1252"))
    return tmp_path / "posts.csv"


def records(done):
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def test_a_file_gives_one_record_a_post_and_a_count_of_each_status(run, posts, detector):
    done = run("scan", posts, "--explain", "--threshold", 0)
    first, *_ = found = records(done)
    assert [(r["id"], r["status"]) for r in found] == [
        ("007", "ok"),
        ("2", "ok"),
        ("3", "deleted"),
        ("4", "empty"),
    ]
    assert first["score"] == pytest.approx(detector.predict(first["text"]).score, abs=0.001)
    assert first["evidence"]
    assert first["fields"] == {"score": "3"}
    assert (done.returncode, done.stderr) == (0, "4 posts: 2 ok, 1 empty, 1 deleted. 2 flagged as sexist.\n")


def test_half_a_download_on_standard_input_keeps_its_posts_and_fails(run):
    packed = gzip.compress("".join(f"[removed]{' ' * (n**3 % 97)}\n" for n in range(3000)).encode(), 0)
    done = run("scan", "-", input=packed[: len(packed) // 2])
    assert 1000 < len(records(done)) < 2000
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("sesgo: Standard input is incomplete")


def test_a_reader_that_stops_early_gets_no_traceback(tmp_path):
    (tmp_path / "many.txt").write_text("[removed]\n" * 5000)
    command = [sys.executable, "-m", "sesgo", "scan", tmp_path / "many.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == "1"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet"])
def test_every_format_holds_the_same_results_and_may_be_replaced(posts, detector, ending):
    plain, flat = posts.with_name("out.jsonl"), posts.with_name(f"out{ending}")
    for output in (plain, flat, flat):
        Scan([posts], output, explain=True).run(detector)
    assert list(read_results(flat)) == list(read_results(plain))
    assert sorted(path.name for path in posts.parent.iterdir()) == sorted(
        ["posts.csv", plain.name, flat.name]
    )


def test_results_never_go_over_an_input_or_an_unrelated_file(posts, detector):
    folder = posts.parent
    Scan([posts], folder / "out.csv").run(detector)
    os.link(folder / "out.csv", folder / "link.csv")
    (folder / "notes.csv").write_text("id,text,sexist\n1,mine,no\n")
    for source, output, reason in [
        (posts, "posts.csv", "over the input"),
        (folder / "out.csv", "link.csv", "over the input"),
        (folder, "posts.csv", "not a result"),
        (posts, "notes.csv", "not a result"),
        (posts, "out.docx", "Cannot tell a format"),
        (posts, "nowhere/out.csv", "does not exist"),
    ]:
        with pytest.raises(InputError, match=reason):
            Scan([source], folder / output)


def test_a_folder_gives_distinct_ids_and_leaves_out_results_and_private_messages(tmp_path, detector):
    (tmp_path / "more").mkdir()
    for name in ("b.txt", "more/a.txt", ".hidden.txt", "README.txt", "direct-messages.js"):
        (tmp_path / name).write_text("good morning\n")
    Scan([tmp_path], tmp_path / "first.csv").run(detector)
    scan = Scan([tmp_path, tmp_path / "b.txt"], tmp_path / "second.csv")
    scan.run(detector)
    found = [(result.id, result.fields["source_file"]) for result in read_results(tmp_path / "second.csv")]
    assert found == [(f"{tmp_path / name}:1", str(tmp_path / name)) for name in ("b.txt", "more/a.txt")]
    assert [path.name for path in scan.summary.passed_over] == [
        "README.txt",
        "direct-messages.js",
        "first.csv",
    ]


def test_one_bad_input_does_not_cost_the_others(posts, detector):
    bad, output = posts.with_name("bad.csv"), posts.with_name("out.jsonl")
    bad.write_text("id,opinion\n1,hi\n")
    scan = Scan([bad, posts], output)
    scan.run(detector)
    (failure,) = scan.summary.failures
    assert "id, opinion" in failure
    assert "--text-column" in failure
    results = list(read_results(output))
    assert len(results) == 4
    Scan([bad], output).run(detector)
    assert list(read_results(output)) == results
