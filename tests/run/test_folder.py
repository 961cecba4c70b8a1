"""A results folder holds one row for each call that it was given and that was not erased, from its latest version."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from random import Random

import duckdb
import pandas as pd
import polars as pl
import pytest

import callgist
from callgist.run import store
from tests.helpers import call, rows, run, write
from tests.run.test_parts import parts

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")


def about(subject, id):
    made = call(f"a How can I help? | c I need to cancel my order of {subject} lamps. | a I've cancelled it.", id)
    made.marks = None
    return made


def nightly(output="out/", **options):
    callgist.summarize("in", output=output, method="fast", **options)
    return sorted((row["id"], row["reason"]["text"], row["metadata"].get("queue")) for row in rows(parts(Path(output))))


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


class Killed(BaseException):
    pass


def killed_at(step, monkeypatch):
    """Run until so many files have been written or deleted."""
    steps = iter(range(step))

    def dying(work):
        def wrapped(*arguments):
            if next(steps, None) is None:
                raise Killed
            return work(*arguments)

        return wrapped

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(store, "output_file", dying(store.output_file))
        patch.setattr(store.Store, "remove", dying(store.Store.remove))
        nightly()


@pytest.mark.parametrize("seed", range(8))
def test_any_history_ends_as_a_fresh_run_over_each_calls_latest_version(seed, monkeypatch):
    random, files, latest, erased = Random(seed), {}, {}, set()
    for night in range(14):
        action, name = (
            random.choice(["add", "add", "change", "move", "archive", "erase"]),
            random.choice([*files] or [None]),
        )
        if action == "add" or name is None:
            name, files[f"in/{night}.jsonl"] = (
                f"in/{night}.jsonl",
                [f"call-{night}-{n}" for n in range(random.randint(1, 3))],
            )
        if action in ("add", "change") or not Path(name).exists():
            latest |= {
                id: about(random.choice(["red", "tall", "brass"]), id)
                for id in files[name]
                if id not in latest or random.random() < 0.6
            }
            write(Path(name), [latest[id] for id in files[name]])
        elif action == "move":
            files[f"in/moved-{night}.jsonl"] = files.pop(name)
            os.rename(name, f"in/moved-{night}.jsonl")
        elif action == "archive" and len(files) > 1:
            os.remove(name)
            del files[name]
        elif action == "erase":
            erased.add(id := random.choice(sorted(latest)))
            callgist.erase("out", id)
        if random.random() < 0.5:
            killed_at(random.randrange(8), monkeypatch)
        fresh = callgist.summarize([made for id, made in latest.items() if id not in erased], method="fast")
        assert nightly() == sorted((summary.id, summary.reason.text, None) for summary in fresh)


def test_calls_named_after_their_files_follow_a_rename_and_a_move_of_the_folder():
    for name in "ab":
        Path(f"in/{name}.txt").write_text(f"Agent: How can I help?\nCaller: I need to cancel order {name}.")
    nightly()
    os.rename("in/a.txt", "in/c.txt")
    assert [row[0] for row in nightly()] == ["b", "c"]
    shutil.move("in", "archive")
    callgist.summarize("archive", output="out/", method="fast")
    assert sorted(row["source"] for row in rows(parts(Path("out")))) == ["archive/b.txt", "archive/c.txt"]


def test_row_numbers_used_again_the_next_day_are_other_calls():
    write(Path("in/monday.jsonl"), [about("red", "1")])
    nightly()
    os.remove("in/monday.jsonl")
    write(Path("in/tuesday.jsonl"), [about("tall", "1")])
    assert len(nightly()) == 2


def test_corrected_metadata_replaces_the_old_and_only_its_calls_are_done_again():
    write(Path("in/calls.jsonl"), [about("red", "a"), about("tall", "b")])
    for queue in ("slaes", "sales"):
        Path("crm.csv").write_text(f"call_id,queue\na,{queue}\nb,care\n")
        found = nightly(metadata="crm.csv")
    assert [(id, queue) for id, _, queue in found] == [("a", "sales"), ("b", "care")]
    assert [row["id"] for row in rows(Path("out/part-000001-000.jsonl").read_text())] == ["a"]


def test_an_erased_call_leaves_no_trace_and_does_not_come_back(cli):
    Path("in/+14155550134.txt").write_text("Agent: How can I help?\nCaller: I need to cancel my walrus.")
    write(Path("in/other.jsonl"), [about("red", "b")])
    (shown, _) = (row[0] for row in nightly())
    assert b"4155550134" not in b"".join(path.read_bytes() for path in Path("out").iterdir())
    cli("erase", "out", shown)
    os.rename("in/+14155550134.txt", "in/renamed.txt")
    assert [row[0] for row in nightly()] == ["b"]
    assert b"walrus" not in b"".join(path.read_bytes() for path in Path("out").iterdir())
    assert "no call with the id 'c'" in cli("erase", "out", "c", status=1).stderr


def test_a_parquet_folder_is_one_table_though_its_parts_had_other_fields():
    for night, metadata in enumerate(({"queue": "a", "wait": 3}, {"Queue": "b", "wait": "long", "team": {"size": 2}})):
        made = about("red", f"call-{night}")
        made.metadata = metadata
        write(Path(f"in/{night}.jsonl"), [made])
        callgist.summarize("in", output="out/", format="parquet", method="fast")
    for table in (
        pd.read_parquet("out"),
        pl.read_parquet("out").to_pandas(),
        duckdb.sql("from 'out/*.parquet' order by id").df(),
    ):
        assert (table["queue"].tolist(), table["wait"].tolist()) == (["a", "b"], ["3", "long"])
        assert table["team.size"].isna().tolist() == [True, False]


def test_a_changed_key_is_refused(monkeypatch):
    write(Path("in/a.jsonl"), [about("red", "a")])
    monkeypatch.setenv("CALLGIST_KEY", "one")
    nightly(customer="phone")
    monkeypatch.setenv("CALLGIST_KEY", "two")
    with pytest.raises(callgist.UsageError, match="another CALLGIST_KEY"):
        nightly(customer="phone")


def test_no_output_replaces_a_model_or_another_output(themed_model):
    write(Path("in/a.jsonl"), [about("red", "a")])
    themed_model.save("model")
    assert "one of the inputs" in run("summarize", "in", "--model", "model", "-o", "model/model.json", status=2).stderr
    assert "two outputs" in run("reasons", "in", "-o", "x.json", "--save", "x.json", status=2).stderr
    assert json.loads(Path("model/model.json").read_text())["checksum"]


@pytest.mark.parametrize("name", ["out.txt", "out.csv", "out.jsonl", "out.parquet", "out/"])
def test_summaries_are_never_read_back_as_calls(name):
    write(Path("in/a.jsonl"), [about("red", "a")])
    callgist.summarize("in", output=f"in/{name}", method="fast")
    assert [found.id for found in callgist.read_calls("in")] == ["a"]
