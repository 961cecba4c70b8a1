import csv
import json
import multiprocessing
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

import callgist
from tests.helpers import COMMAND, EXAMPLES, call, rows, run, themed, write


def test_the_command_and_the_library_agree(cli):
    assert rows(cli("summarize", EXAMPLES, "--format", "jsonl").stdout) == [
        each.to_dict() for each in callgist.summarize(EXAMPLES)
    ]


def test_standard_input_and_convert_change_nothing():
    converted = run("convert", EXAMPLES).stdout
    assert run("summarize", "-", input=converted).stdout == run("summarize", EXAMPLES).stdout


def test_a_refusal_gives_status_one_and_the_rest_is_written(cli, tmp_path):
    path = write(tmp_path / "calls.jsonl", [call()])
    path.write_bytes(path.read_bytes() + b"{oops\n")
    result = cli("summarize", "calls.jsonl", "--format", "jsonl", status=1)
    assert len(rows(result.stdout)) == 1 and result.stderr.startswith("calls.jsonl:2: ")


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--ratio", "3"], 2, "ratio"),
        (["--ratio", "0.3", "--max-lines", "2"], 2, "one budget"),
        (["--method", "magic"], 2, "auto"),
        (["--pattern", "("], 2, "regular expression"),
        (["-o", EXAMPLES / "billing-01.txt"], 2, "one of the inputs"),
        (["--model", "nowhere"], 1, "nowhere"),
        (["missing.txt"], 1, "missing.txt: there is no such file"),
    ],
)
def test_ordinary_mistakes_are_explained(options, status, cause):
    assert cause in run("summarize", EXAMPLES, *options, status=status).stderr


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(cli, tmp_path):
    path = write(tmp_path / "calls.jsonl", [call("c =cmd|x I need a refund for the café \x1b[2J\x9b bill", "@id")])
    cli("summarize", path, "--method", "lead", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert row["id"] == "'@id" and row["reason"].startswith("'=") and "café" in row["reason"]
    for format in ("text", "jsonl", "csv"):
        assert not {"\x1b", "\x9b"} & set(cli("summarize", path, "--method", "lead", "--format", format).stdout)


def test_parquet_holds_the_same_summaries(cli):
    cli("summarize", EXAMPLES, "-o", "out.parquet")
    assert (
        pd.read_parquet("out.parquet")["reason"].tolist() == callgist.summarize(EXAMPLES).to_frame()["reason"].tolist()
    )


def test_train_inspect_summarize_and_evaluate(cli, tmp_path):
    path = write(tmp_path / "calls.jsonl", themed(30))
    assert "confidential" in cli("train", path, "-o", "model", "--from-scratch", "--paper", "--topics", 6).stderr
    assert "emission=label" in cli("inspect", "model").stdout
    assert "went wrong" in cli("summarize", path, "--model", "model", "--method", "intent").stdout
    assert json.loads(cli("evaluate", path, "--model", "model", "--json").stdout)["trained_on"] == 30


def test_only_convert_shows_personal_data(cli, tmp_path):
    path = write(tmp_path / "calls.jsonl", [call()])
    assert "Priscilla" in cli("convert", path).stdout
    for command in (["summarize"], ["redact"], ["reasons", "--encoder", "builtin"], ["evaluate", "--worst", 1]):
        assert "Priscilla" not in cli(*command, path).stdout


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    command, shown = [*COMMAND, "summarize", EXAMPLES, "-o", tmp_path / "out.txt"], b""
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}), suppress(OSError):
        os.close(theirs)
        while part := os.read(ours, 1 << 16):  # Linux ends a terminal's output with an error.
            shown += part
    assert b"5 calls" in shown


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_library_works_after_a_fork():
    wanted = callgist.summarize([call()] * 20, jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(callgist.summarize, ([call()] * 20,), {"jobs": 2}).get(60) == wanted


def test_importing_and_converting_load_no_compiler():
    script = f"import sys; from callgist.cli import callgist as c; c(['convert', {str(EXAMPLES)!r}], "
    script += "standalone_mode=False); assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
