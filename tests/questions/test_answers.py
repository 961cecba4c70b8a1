"""Flags, checks, measures, codes and repeat callers."""

import csv
import io

import pytest
from pytest import approx

import callgist
from tests.helpers import EXAMPLES, SHARED, call, needs_shared, timed, write

OPENING = "a How can I help? | c My boiler is broken and I need someone to come out. | a Okay. | "
RULES = EXAMPLES / "rules.toml"
CODES = "Our codes\n\ncode;description\nBILL;a wrong charge, or a refund\n"
CODES += "DELIV;a parcel is late or lost\nLOGIN;cannot sign in\n"


@pytest.mark.parametrize(
    ("said", "flags"),
    [
        ("I want to speak to your supervisor.", ["manager"]),
        ("This is the third time I've rung about it.", ["repeat"]),
        ("You'll be hearing from my solicitor.", ["legal"]),
        ("My manager asked me to ring.", []),
        ("This heat is ridiculous.", []),
    ],
)
def test_a_flag_is_raised_by_meaning_and_quotes_its_words(said, flags):
    summary = callgist.summarize(call(f"{OPENING}c {said} | a I see. | a I've booked an engineer for Monday."))
    assert [(flag.name, flag.index, flag.text) for flag in summary.flags] == [(name, 3, said) for name in flags]


@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
def test_flags_are_null_outside_the_models_language():
    assert (
        callgist.summarize(
            call("a Buenos días, ¿en qué le puedo ayudar? | c Quiero hablar con su jefe ahora mismo.")
        ).flags
        is None
    )


@pytest.mark.parametrize(
    ("said", "passed"),
    [
        ("a THIS CALL MAY BE RECORDED.", True),
        ("a This call, um, may be recorded for training.", True),
        ("a This call may | c Mm hm. | a be recorded.", True),
        ("a This call may be reported.", True),
        ("a We recorded our call.", True),
        ("a This call may not be recorded.", False),
        ("a Hello, this is a call about your record.", False),
        ("a " + "la " * 130 + "| a This call may be recorded.", False),
    ],
)
def test_a_required_phrase_survives_speech_but_not_a_denial_or_lateness(said, passed):
    assert callgist.summarize(timed(f"{said} | c I need help."), rules=RULES).checks[0].passed is passed


def test_a_forbidden_phrase_counts_only_from_its_speaker_and_is_quoted_masked():
    def verdict(said):
        return callgist.summarize(call(OPENING + said), rules=RULES).checks[1]

    assert verdict("c I guarantee it's broken.").passed and verdict("a I can't guarantee that.").passed
    failed = verdict("a My name is Priscilla Okonkwo and I guarantee it.")
    assert (failed.passed, failed.index) == (False, 3) and "guarantee" in failed.text and "Okonkwo" not in failed.text


def test_a_time_limit_cannot_be_judged_without_times():
    assert callgist.summarize(call(), rules=RULES).checks[0].passed is None


def test_a_wrong_rules_file_gets_its_line(tmp_path):
    (path := tmp_path / "rules.toml").write_text(
        '[[check]]\nname = "a"\nsay = ["hi"]\n\n[[check]]\nname = "b"\nsya = ["hi"]\n'
    )
    with pytest.raises(callgist.InputError, match=r"rules.toml:7: .*say"):
        callgist.summarize(call(), rules=path)


def test_measures_that_can_be_checked_by_eye():
    turns = [
        ("agent", 0, 10, "one two three"),
        ("caller", 14, 20, "four five six seven"),
        ("agent", 17, 25, "eight nine ten eleven"),
    ]
    measures = callgist.summarize(
        {"utterances": [dict(zip(("role", "start", "end", "text"), t, strict=True)) for t in turns]}
    ).measures
    assert (measures.talk_agent, measures.talk_caller, measures.silence, measures.longest_silence) == (18, 6, 4, 4)
    assert (measures.interruptions, measures.words_agent, measures.words_caller) == (1, 7, 4)
    untimed = callgist.summarize(call()).measures
    assert (untimed.talk_agent, untimed.silence, untimed.interruptions) == (
        None,
        None,
        None,
    ) and untimed.words_agent > 0


@needs_shared
def test_talk_times_agree_with_amazons():
    measures = callgist.summarize(SHARED / "samples/amazon-call-analytics/example-call.json")[0].measures
    assert (measures.talk_agent, measures.talk_caller) == approx((104.349, 63.79), rel=0.03)


def requests(*texts):
    return [call(f"a How can I help? | c {text} | a Let me see.", str(number)) for number, text in enumerate(texts)]


def test_codes_from_a_list_and_none_where_none_fits(tmp_path):
    (path := tmp_path / "codes.csv").write_text(CODES)
    calls = requests(
        "You billed me twice.", "My package hasn't turned up.", "I forgot my password.", "I'd like to book a haircut."
    )
    assert [summary.code for summary in callgist.summarize(calls, codes=path)] == ["BILL", "DELIV", "LOGIN", None]


def test_codes_are_learned_from_the_agents_dispositions_and_scored(tmp_path):
    calls = requests(
        *["You billed me twice.", "Where is my parcel?", "I want my money back.", "The delivery is late."] * 3
    )
    for number, each in enumerate(calls):
        each.marks, each.metadata = None, {"Wrap Up": "XY"[number % 2]}
    callgist.train(calls, code_field="wrap up").save(tmp_path)
    for method in ("auto", "fast"):
        found = callgist.summarize(requests("I was overcharged.", "My package hasn't come."), tmp_path, method=method)
        assert [summary.code for summary in found] == ["X", "Y"]
    assert callgist.evaluate(calls, tmp_path).methods["auto"]["code"].value == 1


def test_a_customer_is_the_same_however_the_number_is_written(monkeypatch):
    numbers = ["+44 7700 900123", "07700900123", "tel:+447700900123", "07700 900124", "", "Withheld"]
    calls = [timed(metadata={"who": number}) for number in numbers]
    monkeypatch.delenv("CALLGIST_KEY", raising=False)
    with pytest.raises(callgist.UsageError, match="CALLGIST_KEY"):
        callgist.summarize(calls, customer="who")
    monkeypatch.setenv("CALLGIST_KEY", "one")
    first, second, third, other, blank, withheld = (s.customer for s in callgist.summarize(calls, customer="who"))
    assert first == second == third != other and blank is withheld is None
    monkeypatch.setenv("CALLGIST_KEY", "two")
    changed = callgist.summarize(calls[0], customer="who")
    assert changed.customer != first and "7700" not in str(changed.metadata)


def test_the_flat_table_has_a_column_for_everything(cli, tmp_path):
    path = write(
        tmp_path / "calls.jsonl", [timed(id="a"), timed(id="b", metadata={"queue": "care", "status": "closed"})]
    )
    first, second = csv.DictReader(io.StringIO(cli("summarize", path, "--format", "csv", "--rules", RULES).stdout))
    assert (first["queue"], second["queue"], second["metadata.status"], second["status"]) == (
        "",
        "care",
        "closed",
        "resolved",
    )
    assert (first["flag_legal"], first["check_recording_notice"], first["silence"]) == ("false", "false", "7.0")


def test_the_library_takes_the_options_of_reading(tmp_path):
    (crm := tmp_path / "crm.csv").write_text("call_id,queue\nbilling-01,care\ncall,sales\n")
    assert callgist.summarize(EXAMPLES / "billing-01.txt", metadata=crm)[0].metadata["queue"] == "care"
    assert (
        callgist.summarize(made := call(), metadata=crm, mask_fields="x").metadata == {"queue": "sales"}
        and not made.metadata
    )
    with pytest.raises(TypeError, match="metdata"):
        callgist.summarize(made, metdata=crm)
