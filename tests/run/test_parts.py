import resource
import shutil
import signal
import subprocess
import time

import pytest

from tests.helpers import COMMAND, EXAMPLES, call, rows, run, write
from tests.run.conftest import FAST


def parts(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("part-*.jsonl")))


def test_processes_give_the_same_bytes(big):
    assert run("summarize", *FAST, big[0], "--format", "jsonl", "--jobs", 3).stdout == big[1]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_and_keeps_what_it_finished(big, tmp_path, stop):
    with subprocess.Popen(
        [*COMMAND, "summarize", *FAST, big[0], "--jobs", "1", "-o", f"{tmp_path}/"], stderr=subprocess.PIPE
    ) as process:
        while not list(tmp_path.glob("*.inputs")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    first = tmp_path / "part-000000-000.jsonl"
    written = first.stat().st_mtime_ns
    assert len(parts(tmp_path)) < len(big[1])
    run("summarize", *FAST, big[0], "-o", f"{tmp_path}/")
    assert (parts(tmp_path), first.stat().st_mtime_ns) == (big[1], written)


def test_a_full_disk_leaves_no_half_written_output(big, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    for output in (tmp_path / "all.jsonl", f"{tmp_path}/"):
        run("summarize", *FAST, big[0], "-o", output, status=1, preexec_fn=limit)
        assert not list(tmp_path.glob("*.jsonl"))
    run("summarize", *FAST, big[0], "-o", f"{tmp_path}/")
    assert parts(tmp_path) == big[1]


def test_new_and_changed_inputs_are_neither_lost_nor_doubled(cli, tmp_path):
    shutil.copytree(EXAMPLES, "in")
    for ids in (None, "a", "bc"):
        if ids:
            write(tmp_path / "in" / "new.jsonl", [call(id=id) for id in ids])
        cli("summarize", "in", "-o", "out/")
    assert sorted(each["id"] for each in rows(parts(tmp_path / "out"))) == sorted(
        [*"abc", *(path.stem for path in EXAMPLES.glob("*-0*"))]
    )
    assert "never mixed" in run("summarize", "in", "-o", "out/", "--no-redact", status=2).stderr


def test_a_part_holds_at_most_five_thousand_calls(cli, tmp_path):
    cli("convert", write(tmp_path / "calls.jsonl", [call("c Hi", str(n)) for n in range(5001)]), "-o", "out/")
    assert [len(rows(path.read_text())) for path in sorted(tmp_path.glob("out/*.jsonl"))] == [5000, 1]


def test_a_closed_pipe_ends_quietly(big):
    with subprocess.Popen(
        [*COMMAND, "summarize", *FAST, big[0]], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
