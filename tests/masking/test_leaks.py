"""Nothing personal is left in any output, around the text or in it, and nothing else is lost."""

import json
import re
import warnings

import msgspec
import pytest

import callgist
from tests.helpers import CASES, call, rows, timed, write

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
REPORTED = {case["id"]: case for case in rows((CASES / "reported.jsonl").read_text("utf-8"))}
GONE = json.loads((CASES.parent / "leaks.json").read_text("utf-8"))  # what must go from each input, and what stays


def every_output(path, method):
    errors = []
    calls = callgist.read_calls(path, on_error=errors.append)
    summaries = callgist.summarize(calls, method=method, ratio=1.0)
    whole = callgist.redact(calls, method=method)
    return msgspec.json.encode(
        [whole, [repr(s) for s in summaries], [s.to_row() for s in summaries], [e.cause for e in errors]]
    ).decode()


# What each method is known to mask needlessly. Nothing else may be.
LOST = {
    ("overmasking.txt", "auto"): ["SAVE20", "Alexa"],
    ("overmasking.txt", "fast"): ["Netgear Nighthawk", "1250", "SAVE20", "Alexa"],
}


@pytest.mark.parametrize("method", ["auto", "fast"])
@pytest.mark.parametrize("name", sorted(path.name for path in (CASES / "leaks").iterdir()))
def test_each_kind_of_leak(name, method):
    shown, expected = every_output(CASES / "leaks" / name, method).replace(name.partition(".")[0], ""), GONE[name]
    assert [
        word for word in expected["gone"] if re.search(rf"(?<![A-Za-z\d.]){re.escape(word)}(?![A-Za-z\d])", shown)
    ] == []
    assert [words for words in expected.get("stays", []) if words not in shown] == LOST.get((name, method), [])


@pytest.mark.parametrize("id", [id for id, case in REPORTED.items() if {"gone", "stays"} & case["expect"].keys()])
def test_reported_leaks_and_lost_words(id):
    case = REPORTED[id]
    shown = " | ".join(utterance.text for utterance in callgist.redact({"utterances": case["utterances"]}).utterances)
    assert [words for words in case["expect"].get("gone", []) if re.search(rf"\b{re.escape(words)}\b", shown)] == []
    assert [words for words in case["expect"].get("stays", []) if words not in shown] == []


def test_timed_words_never_reach_masked_output(cli, tmp_path):
    path = write(tmp_path / "calls.jsonl", [timed()])
    for command in (["redact"], ["summarize", "--format", "jsonl"], ["report", "-o", "page.html"]):
        shown = cli(*command, path).stdout or (tmp_path / "page.html").read_text()
        assert "Okonkwo" not in shown and "4111" not in shown


def test_a_number_in_a_files_name_is_masked_and_ids_stay_distinct(tmp_path):
    for name, item in (
        ("+14155550134", "lamp"),
        ("+14155550199", "desk"),
        ("20260309140200", "rug"),
        ("jo@example.com", "bed"),
    ):
        (tmp_path / f"{name}.txt").write_text(f"Agent: Hello.\nCaller: My {item} never came.")
    first, second, stamp, email = (summary.id for summary in callgist.summarize(tmp_path))
    assert first != second and first.startswith("[PHONE]") and email.startswith("[EMAIL]") and stamp == "20260309140200"
    (tmp_path / "+14155550134.txt").rename(tmp_path / "+14155550100.txt")
    assert callgist.summarize(tmp_path)[0].id == first
    assert "555" not in callgist.summarize(tmp_path)[0].source.rpartition("/")[2][:12]
    assert callgist.summarize(tmp_path, keep_fields="id")[0].id == "+14155550100"


@pytest.mark.parametrize("language", [None, "N/A", "ENU", "es", "ja"])
def test_masking_does_not_depend_on_the_stated_language(language):
    made = call()
    made.language = language
    with warnings.catch_warnings(action="ignore"):
        assert not re.search("Okonkwo|Priscilla|4111", repr(msgspec.to_builtins(callgist.redact(made))))


@pytest.mark.parametrize(
    "digits",
    [
        "cuatro uno uno siete dos nueve cero tres", "quatre un un sept deux neuf zéro trois",
        "vier eins eins sieben zwei neun null drei", "quatro um um sete dois nove zero três",
    ],
)  # fmt: skip
def test_digits_spoken_in_another_language_inside_an_english_call(digits):
    masked = callgist.redact(call(f"a How can I help? | c I lost my card. | a What's the number? | c {digits}"))
    assert masked.utterances[3].text.count(" ") == 0


def test_a_category_is_masked():
    made = call()
    made.marks.category = "refund for Priscilla Okonkwo"
    assert "Okonkwo" not in callgist.redact(made).marks.category


def test_metadata_keeps_no_signature_and_no_copy_of_the_speech():
    made = call()
    speech = " ".join(said.text for said in made.utterances)
    made.metadata = {"queue": "billing", "audio": "https://example.com/a.wav?sig=abcd", "result": {"raw": speech}}
    assert callgist.summarize(made).metadata == {"queue": "billing", "audio": "https://example.com/a.wav", "result": {}}


@pytest.mark.parametrize("method", ["auto", "fast"])
def test_a_town_with_a_persons_name_stays_and_the_person_does_not(method):
    made = call("a How can I help? | c I need a hotel in Santa Monica. | c Send the bill to Priscilla Okonkwo.")
    shown = " ".join(said.text for said in callgist.redact(made, method=method).utterances)
    assert "Santa Monica" in shown and "Priscilla" not in shown and "Okonkwo" not in shown
