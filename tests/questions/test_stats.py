import pytest
from pytest import approx
from scipy.stats import binomtest

import callgist
from callgist.rollup.results import with_interval
from tests.helpers import EXAMPLES, call, rows, run, timed, write

NOTICE = "a This call may be recorded. | c I need to cancel my order. | a I've cancelled it."


@pytest.fixture
def calls(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLGIST_KEY", "key")
    made = [timed(NOTICE), timed(), call(), timed()]
    for number, (each, day, agent, phone) in enumerate(zip(made, (2, 8, 20, 21), "aaab", "1112", strict=True)):
        each.id, each.started_at, each.metadata = (
            str(number),
            f"2026-03-{day:02}T09:00:00Z",
            {"agent": agent, "phone": phone * 9},
        )
    return write(tmp_path / "calls.jsonl", made)


def test_shares_leave_out_what_cannot_be_judged(calls):
    first, second = callgist.stats(calls, by="agent", rules=EXAMPLES / "rules.toml", customer="phone").rows
    assert (first["agent"], first["calls"], second["calls"]) == ("a", 3, 1)
    assert (first["check_recording_notice"], first["called_again"], second["called_again"]) == (
        0.5,
        approx(1 / 3, abs=1e-3),
        0,
    )
    assert first["handling_time"] == approx((timed(NOTICE).duration + timed().duration) / 2)
    assert [(row["week"], row["calls"]) for row in callgist.stats(calls, by="week").rows] == [
        ("2026-03-02", 2),
        ("2026-03-16", 2),
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet", "out/"])
def test_summaries_give_the_same_as_their_transcripts(cli, calls, name):
    options = ("--rules", EXAMPLES / "rules.toml", "--customer", "phone")
    cli("summarize", calls, *options, "-o", name)
    assert rows(cli("stats", name, "--by", "agent", "--format", "jsonl").stdout) == rows(
        cli("stats", calls, *options, "--by", "agent", "--format", "jsonl").stdout
    )
    assert cli("reasons", name).stdout == cli("reasons", calls).stdout


def test_an_option_that_needs_transcripts_and_an_unknown_field_are_refused(cli, calls):
    cli("summarize", calls, "-o", "out.jsonl")
    assert (
        "`summarize`" in run("stats", "out.jsonl", "--by", "day", "--rules", EXAMPLES / "rules.toml", status=2).stderr
    )
    with pytest.raises(callgist.UsageError, match="agent"):
        callgist.stats("out.jsonl", by="agnet")


def test_a_share_from_few_calls_is_shown_as_uncertain(calls):
    assert "~" in repr(callgist.stats(calls, by="agent")) and "~" not in repr(
        callgist.stats(callgist.summarize([call()]) * 200, by="status")
    )


def test_the_interval_is_wilsons():
    _, *ends = with_interval("x", 3, 11).values()
    assert ends == approx(list(binomtest(3, 11).proportion_ci(method="wilson")), abs=1e-3)
