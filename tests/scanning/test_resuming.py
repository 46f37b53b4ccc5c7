import resource
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from sesgo import Detector, InputError, SesgoError
from sesgo.scanning import Scan
from sesgo.tables import read_results

# Few posts need the model, which keeps these tests quick; the others are long, to fill the reader's blocks.
LINES = [f"[removed]{' ' * 400}\n" if number % 25 else f"good morning {number}\n" for number in range(1500)]
ENDINGS = [".jsonl", ".csv", ".xlsx", ".parquet"]


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.txt").write_text("".join(LINES))
    return tmp_path / "posts.txt"


@pytest.fixture(scope="module")
def expected(tmp_path_factory, detector):
    folder = tmp_path_factory.mktemp("whole")
    (folder / "posts.txt").write_text("".join(LINES))
    return list(read_results(finish(folder / "posts.txt", folder / "out.jsonl", detector)[0]))


def finish(posts, output, detector, **options):
    scan = Scan([posts], output, **options)
    scan.run(detector)
    return output, scan.summary


def same(output, expected):
    found = list(read_results(output))
    assert [(r.id, r.text, r.status) for r in found] == [(r.id, r.text, r.status) for r in expected]
    assert [r.score for r in found] == pytest.approx([r.score for r in expected], abs=0.001)
    return not output.with_name(output.name + ".partial").exists()


def start(output):
    """A scan that has written some results and waits for the rest of its input."""
    command = [sys.executable, "-m", "sesgo", "scan", "-", "-o", output]
    # A shell's background job ignores Ctrl-C, and so would a scan that inherited that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    )
    process.stdin.write("".join(LINES))
    process.stdin.flush()
    digests = output.with_name(output.name + ".partial") / "digests"
    while process.poll() is None and not (digests.exists() and digests.stat().st_size):
        time.sleep(0.02)
    return process


def fill_disk(posts, output, detector, room=200_000, **options):
    """A scan whose writes fail once a file has `room` bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(SesgoError, match="same command again"):
            finish(posts, output, detector, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("ending", ENDINGS)
def test_after_a_kill_the_scan_resumes_and_has_each_post_once(posts, detector, expected, ending):
    output = posts.with_name(f"out{ending}")
    with start(output) as process:
        try:
            with pytest.raises(InputError, match="Another scan"):
                finish(posts, output, detector)
        finally:
            process.kill()
    assert not output.exists()
    assert 0 < finish(posts, output, detector)[1].resumed < len(LINES)
    assert same(output, expected)


def test_after_ctrl_c_the_same_command_resumes(run, tmp_path, expected):
    with start(tmp_path / "out.csv") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert process.stderr.read().endswith("Run the same command again to resume.\n")
    done = run("scan", "-", "-o", tmp_path / "out.csv", input="".join(LINES).encode())
    assert done.stderr.startswith("1,500 posts: 60 ok, 1,440 deleted.")
    assert "Resumed after" in done.stderr
    assert same(tmp_path / "out.csv", expected)


@pytest.mark.parametrize("ending", ENDINGS)
def test_after_a_full_disk_the_scan_resumes(posts, detector, expected, ending):
    output = posts.with_name(f"out{ending}")
    fill_disk(posts, output, detector)
    assert not output.exists()
    assert finish(posts, output, detector)[1].resumed > 200
    assert same(output, expected)


@pytest.mark.parametrize("ending", ENDINGS[1:])
def test_a_disk_that_fills_while_the_table_is_written_costs_no_result(posts, detector, expected, ending):
    output = posts.with_name(f"out{ending}")
    output.touch()
    scan = Scan([posts], output)
    output.unlink()
    output.mkdir()  # So that the scan stops at its very last step, with every result in hand.
    with pytest.raises(SesgoError):
        scan.run(detector)
    output.rmdir()
    fill_disk(posts, output, detector, room=3000)
    assert not output.exists()
    assert finish(posts, output, detector)[1].resumed == len(LINES)
    assert same(output, expected)


def test_a_changed_post_is_judged_afresh_even_in_a_file_of_the_same_size(posts, detector):
    output = posts.with_name("out.jsonl")
    fill_disk(posts, output, detector)
    posts.write_text("".join(LINES).replace("morning 100\n", "evening 100\n"))
    summary = finish(posts, output, detector)[1]
    assert (summary.resumed, summary.restarted, summary.posts) == (100, True, len(LINES))
    assert list(read_results(output))[100].text == "good evening 100"


def test_a_shortened_input_leaves_no_old_result_behind(posts, detector, expected):
    output = posts.with_name("out.jsonl")
    fill_disk(posts, output, detector)
    posts.write_text("".join(LINES[:30]))
    assert same(finish(posts, output, detector)[0], expected[:30])


@pytest.mark.parametrize(("threshold", "explain"), [(0.0, False), (None, True)])
def test_other_settings_are_never_resumed_into_the_same_output(posts, detector, threshold, explain):
    output = posts.with_name("out.jsonl")
    fill_disk(posts, output, detector)
    summary = finish(posts, output, Detector(threshold=threshold), explain=explain)[1]
    assert (summary.resumed, summary.restarted, summary.posts) == (0, True, len(LINES))


def test_a_mistyped_column_does_not_cost_the_work_done(posts, detector):
    output = posts.with_name("out.jsonl")
    fill_disk(posts, output, detector)
    assert finish(posts, output, detector, text_column="typo")[1].failures
    assert finish(posts, output, detector)[1].resumed > 200


def test_a_folder_of_the_users_own_is_not_taken_for_an_unfinished_scan(posts, detector):
    posts.with_name("out.csv.partial").mkdir()
    (posts.with_name("out.csv.partial") / "mine.txt").touch()
    with pytest.raises(InputError, match="in the way"):
        finish(posts, posts.with_name("out.csv"), detector)
