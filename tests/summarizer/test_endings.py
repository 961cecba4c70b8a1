"""The outcome is how the call finally ended, and what real transcripts hold does not mislead it."""

import pytest

import callgist
from tests.helpers import CASES, EXAMPLES, SHARED, needs_shared, rows, texts, timed

REPORTED = {case["id"]: case for case in rows((CASES / "reported.jsonl").read_text("utf-8"))}


def summary_of(name, **options):
    return callgist.summarize(next((CASES / "summaries").glob(f"{name}.*")), **options)[0]


@pytest.mark.parametrize(
    ("name", "status", "holds", "lacks"),
    [
        ("saved-customer", "resolved", "stay", "fee"),
        ("refused-offer", "resolved", "last day", "free"),
        ("superseded-booking", "resolved", "Friday", "Thursday"),
        ("failed-fix", "unresolved", "", "reset"),
        ("retracted-refund", "unresolved", "", "I've refunded"),
    ],
)
def test_the_outcome_is_what_finally_happened(name, status, holds, lacks):
    for summary in (summary_of(name), summary_of(name, max_lines=2)):
        ending = texts(summary, "outcome")
        assert summary.status == status and ending and holds in ending and lacks not in ending


def test_what_would_have_followed_is_no_follow_up():
    assert "router" not in texts(summary_of("saved-customer"), "follow_up")


def test_an_outbound_calls_reason_stays_the_agents():
    assert callgist.summarize(EXAMPLES / "insurance-03.vtt")[0].section("reason")[0].role == "agent"


def test_a_message_a_wrong_number_and_an_angry_caller():
    assert summary_of("voicemail").status == "pending" and "ring me" in texts(summary_of("voicemail"), "follow_up")
    assert (summary_of("wrong-number").status, summary_of("wrong-number").reason) == ("none", None)
    angry = summary_of("angry-repeat")
    assert (angry.status, len(angry.flags)) == ("unresolved", 5)


def test_each_request_stands_with_its_outcome():
    sections = [
        line.section for line in summary_of("long-four-issues").summary if line.section in ("reason", "outcome")
    ]
    assert "".join(name[0] for name in sections).count("ro") >= 3


def test_the_reason_and_the_outcome_outlast_a_budget():
    assert {"reason", "outcome"} <= {line.section for line in summary_of("budget", max_chars=255).summary}


def test_labels_that_flip_and_a_full_stop_after_a_month():
    flipped = summary_of("speaker-labels-flip")
    assert (flipped.section("reason")[0].role, flipped.section("outcome")[0].role) == ("caller", "agent")
    assert not any(
        line.text.endswith(("Feb.", "Jan.", "Oct.")) for line in summary_of("abbreviation-cuts-line").summary
    )


@pytest.mark.parametrize("id", [id for id, case in REPORTED.items() if {"reason", "outcome"} & case["expect"].keys()])
def test_reported_faults(id):
    expect, summary = REPORTED[id]["expect"], callgist.summarize({"utterances": REPORTED[id]["utterances"]})
    if "reason" in expect:
        assert summary.reason.index in expect["reason"] if expect["reason"] else summary.reason is None
    if "outcome" in expect:
        found = {line.index for line in summary.section("outcome")}
        assert found <= set(expect["outcome"]) and bool(found) == bool(expect["outcome"])


def test_a_line_cut_from_a_long_turn_has_its_own_times():
    made = timed(
        "a How can I help? | c Well, good morning to you. I was charged twice and I want a refund. | a That's done."
    )
    line = callgist.summarize(made).section("reason")[0]
    assert (line.text[:13], line.start, line.end) == ("I was charged", 5.5, 10.0)


def test_an_unsure_status_is_marked_in_text():
    summary = summary_of("failed-fix")
    summary.status_confidence = summary.outcome_confidence = 0.3
    assert repr(summary).count("(unsure)") >= 2


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "dg_transcription",
        "dg_utterances",
        pytest.param("dg_speakers", marks=pytest.mark.xfail(reason="a spacewalk's radio talk is taken for a cut call")),
    ],
)
def test_a_recording_that_is_no_service_call_gets_no_confident_reason(name):
    (summary,) = callgist.summarize(SHARED / f"samples/deepgram/{name}.json")
    assert summary.reason is None or summary.reason.confidence < 0.5
