"""What version 0.1.0 stored, in data/released, opens whole and gives the results that it gave then."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import callgist
from callgist.model import model as stored
from callgist.reasons import encoders
from tests.helpers import DATA_FILES, call, rows, write
from tests.run.test_parts import parts

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    shutil.copytree(DATA_FILES / "released", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for path in Path().glob("*parts/*.inputs"):  # A record names each input by its place and the time it was changed.
        record = json.loads(path.read_text())
        for piece in record["pieces"]:
            file = tmp_path / "calls" / Path(piece[0]).name
            piece[0], piece[2] = str(file), str(file.stat().st_mtime_ns)
        path.write_text(json.dumps(record))


@pytest.mark.parametrize("method", ["auto", "fast"])
def test_a_model_keeps_its_own_scorer(method):
    now = callgist.summarize("calls", "model", method=method, redact=False)
    for summary, then in zip(now, rows(Path("model-summaries.jsonl").read_text()), strict=True):
        assert {name: summary.to_dict()[name] for name in ("reason", "summary")} == {
            name: then[name] for name in ("reason", "summary")
        }
        assert (summary.status, summary.flags) == (None, None)


def test_a_model_refuses_another_word_table(monkeypatch):
    monkeypatch.setattr(stored, "table_checksum", lambda: "rebuilt")
    with pytest.raises(callgist.ModelError, match="another word table"):
        callgist.Model.load("model")


@pytest.mark.parametrize("name", ["groups", "groups-minilm"])
def test_groups_use_the_encoder_that_they_name(name):
    try:
        name == "groups" or encoders.fetch_minilm()
    except callgist.ModelError:
        pytest.skip("MiniLM cannot be downloaded here")
    grouping = callgist.group_reasons("calls", "model", using=f"{name}.json", redact=False)
    assert [(each.group, each.label) for each in grouping.assignments] == [
        (row["group"], row["label"]) for row in rows(Path(f"{name}-rows.jsonl").read_text())
    ]


def test_marks_match_by_id_even_one_that_is_now_masked():
    marked = {each.id: each.marks for each in callgist.read_calls("calls", marks="marks.jsonl")}
    assert (marked["+14155550134"].reason, marked["billing-01"].outcome) == ([1], [])


def test_a_folder_resumes_and_its_old_rows_stay(cli):
    then = rows(parts(Path("parts")))
    write(Path("calls/new.jsonl"), [call(id="new")])
    Path("calls/billing-01.txt").unlink()
    cli("summarize", "calls", "-o", "parts/")
    *old, new = rows(parts(Path("parts")))
    assert [{name: row[name] for name in then[0]} for row in old] == then
    assert {(row["status"], row["flags"], row["model"]) for row in old} == {(None, None, "bundled-230d9bc799e6")}
    assert new["status"] and new["model"] == callgist.Model.bundled().name


def test_a_moved_and_a_changed_file_of_an_old_folder_stand_once(cli):
    Path("calls/billing-01.txt").rename("calls/moved.txt")
    with Path("calls/everyday.jsonl").open("a") as file:
        file.write("\n")
    cli("summarize", "calls", "-o", "parts/")
    ids = [row["id"] for row in rows(parts(Path("parts")))]
    assert len(ids) == len(set(ids)) == 14 and "moved" in ids


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_folder_of_tables_gains_the_new_columns(cli, format):
    def table():
        read = pd.read_csv if format == "csv" else pd.read_parquet
        return pd.concat(map(read, sorted(Path(f"{format}-parts").glob(f"part-*.{format}"))), ignore_index=True)

    then = table()
    write(Path("calls/new.jsonl"), [call(id="new")])
    cli("summarize", "calls", "-o", f"{format}-parts/", "--format", format)
    assert table()["reason"][:-1].fillna("").tolist() == then["reason"].fillna("").tolist()
    assert table()["status"].isna().tolist() == [True] * len(then) + [False]
    assert format == "csv" or len(pd.read_parquet("parquet-parts")) == len(then) + 1
    assert callgist.erase(f"{format}-parts", "billing-01") == {"billing-01": 1}
