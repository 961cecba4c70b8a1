import re

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import callgist
from tests.helpers import CASES, EXAMPLES, call, texts, unseen_calls

OPENING = "s Calls may be recorded. | a Thanks for calling, how can I help? | "


def summarize(text, **options):
    return callgist.summarize(call(text), redact=False, **options)


def strip_punctuation(lines):
    return [re.sub(r"[,.?]", "", line.lower()) for line in lines]


def test_the_four_sections_of_an_example():
    summary = callgist.summarize(EXAMPLES / "billing-01.txt")[0]
    assert summary.reason.text == "I was charged twice for March and I'd like one of them back."
    assert "two payments of $64.20" in texts(summary, "detail")
    assert texts(summary, "outcome") == "I've refunded the second payment to the card ending [NUMBER]."
    assert "email from us within two days" in texts(summary, "follow_up")


def test_a_cut_does_not_strand_the_last_word():
    shown = texts(callgist.summarize(EXAMPLES / "broadband-02.jsonl", ratio=1.0)[0])
    assert "thursday morning" in shown and "between the cabinet and" in shown


def test_the_agent_gives_the_reason_in_an_outbound_call():
    summary = summarize(
        "c Hello? | a Hi, it's the bike shop. | c Oh, hello. I've had such a morning. | "
        "a I'm calling because the part we ordered for you is out of stock. | c Oh dear. | "
        "a I've ordered a different one. | c Thanks."
    )
    assert summary.reason.index == 3


def test_a_second_request_is_a_reason_too():
    summary = summarize(
        f"{OPENING}c I'd like to renew my parking permit. | a I've renewed it for a year. | "
        "c Could you also change my phone number on the account? | a That's changed. | c Thanks."
    )
    assert [line.index for line in summary.section("reason")] == [2, 4]


def test_a_terse_unanswered_message_has_its_reason():
    assert texts(summarize("a Hello. | c My router is dead."), "reason") == "My router is dead."
    assert summarize("a Hello. | c Sorry, wrong number.").reason is None


def test_a_wrong_number_has_no_reason_but_still_a_ranking():
    summary = summarize(OPENING + "c Oh, is this not the pizza place? | a No, sorry. | c Sorry, wrong number. | a Bye.")
    assert summary.reason is None and summary.summary == []
    assert summary.reason_ranking


@pytest.mark.parametrize("style", [list, strip_punctuation])
@pytest.mark.parametrize(
    ("turn", "word", "needs"),
    [
        ("I've looked at the order and I can't refund the delivery fee, I'm afraid.", "refund", "can't"),
        ("If the parcel doesn't turn up by Friday, we'll send you a replacement.", "replacement", "if the parcel"),
        ("We'll refund the whole amount, unless the seal has been broken.", "refund", "unless"),
    ],
)
def test_a_cut_keeps_negations_and_conditions(style, turn, word, needs):
    lines = style(
        f"{OPENING}c My parcel never arrived and I want my money back. | a {turn} | c Okay, bye.".split(" | ")
    )
    kept = [line.text.lower() for line in summarize(" | ".join(lines)).summary if word in line.text]
    assert kept and all(needs in line for line in kept)


def test_scripts_credentials_and_bare_answers_stay_out_even_with_room_to_spare():
    summary = summarize(
        "a Thank you for contacting Blue Ridge Mutual. | c I need to add my daughter to my car insurance. | "
        "a Could you provide the email address on the account? | c It's jo@example.com. | c My name is Jo Marsh. | "
        "c My policy number is 44172. | a Which day should it start? | c Tuesday. | "
        "a I've added her from Tuesday. | a And your address? | c 14 Larch Avenue, Denby. | "
        "a Can I help with anything else?",
        ratio=1.0,
    )
    assert {1, 8} <= {line.index for line in summary.summary} <= {1, 6, 8}


def test_a_repeated_line_appears_once():
    said = "a I've cancelled the subscription and refunded this month. | "
    summary = summarize(f"{OPENING}c I want to cancel my subscription. | {said}c Sorry, what? | {said}c Thanks.")
    assert texts(summary).count("refunded this month") == 1


@pytest.mark.parametrize("method", ["auto", "fast", "cshmm", "intent", "tf", "dd", "lead"])
@pytest.mark.parametrize("budget", [{"ratio": 0.1}, {"max_lines": 2}, {"max_chars": 90}, {"max_chars": 1}])
def test_every_method_quotes_exactly_within_its_budget(method, budget):
    calls = unseen_calls()[:4]
    for each, summary in zip(calls, callgist.summarize(calls, method=method, redact=False, **budget), strict=True):
        length = sum(len(said.text) for said in each.utterances)
        assert sum(len(line.text) for line in summary.summary) <= budget.get(
            "max_chars", budget.get("ratio", 1) * length
        )
        assert len(summary.summary) <= budget.get("max_lines", length)
        assert all(line.text == each.utterances[line.index].text[slice(*line.span)] for line in summary.summary)
        assert (places := [(line.index, line.span) for line in summary.summary]) == sorted(places)


@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
@given(
    st.lists(
        st.tuples(st.sampled_from([None, "A", "Agent"]), st.text(max_size=40) | st.just("I need a refund 😀 now"))
    ),
    st.sampled_from(["auto", "fast", "cshmm", "intent", "tf", "dd", "lead"]),
)
def test_any_text_is_summarised_without_inventing_a_word(turns, method):
    made = {"utterances": [{"speaker": speaker, "text": text} for speaker, text in turns]}
    for line in callgist.summarize(made, method=method, redact=False).summary:
        assert line.text == turns[line.index][1][slice(*line.span)]
    assert callgist.summarize(made, method=method).utterances == len(turns)


@pytest.mark.parametrize("method", ["auto", "fast"])
def test_a_summary_does_not_depend_on_its_batch(method):
    calls, copies = unseen_calls(), 1 if method == "auto" else 20
    alone = [callgist.summarize(each, method=method) for each in calls]
    assert callgist.summarize(calls[::-1] * copies, method=method, jobs=2) == alone[::-1] * copies


def test_capitals_choose_the_same_lines():
    made = callgist.read_calls(EXAMPLES / "retail-05.txt")[0]
    shouted = msgspec.structs.replace(
        made, utterances=[msgspec.structs.replace(u, text=u.text.upper()) for u in made.utterances]
    )
    assert texts(callgist.summarize(shouted, redact=False)) == texts(callgist.summarize(made, redact=False)).upper()


def test_roles_are_inferred_from_anonymous_labels():
    right = []
    for each in unseen_calls():
        turns = [{"speaker": f"spk_{'cas'.index(said.role[0])}", "text": said.text} for said in each.utterances]
        right += [
            line.role == each.utterances[line.index].role for line in callgist.summarize({"utterances": turns}).summary
        ]
    assert np.mean(right) >= 0.97


@pytest.mark.parametrize("keep", [lambda said: True, lambda said: said.role == "caller"])
def test_the_reason_is_found_with_no_labels_or_one_side(keep):
    turns = [{"text": said.text} for said in call().utterances if keep(said)]
    assert "charged twice" in callgist.summarize({"utterances": turns}).reason.text


@pytest.mark.parametrize(("method", "pairs"), [("fast", 50_000), ("auto", 2500)])
def test_a_very_long_call(method, pairs):
    made = call(
        OPENING + "c I'd like to cancel my gym membership. | " + "a One moment. | c Okay. | " * pairs + "a Bye."
    )
    assert callgist.summarize(made, method=method).reason.index == 2


def test_the_reported_cases_get_their_reason_and_outcome():
    calls = callgist.read_calls(CASES / "calls.jsonl")
    for each, summary in zip(calls, callgist.summarize(calls), strict=True):
        reasons, outcomes = ({at for at, _, _ in each.spans(each.marked(name) or [])} for name in ("reason", "outcome"))
        assert summary.reason.index in reasons if reasons else summary.reason is None, each.id
        assert each.id != "second-request" or reasons == {line.index for line in summary.section("reason")}
        assert not outcomes or outcomes & {line.index for line in summary.section("outcome")}, each.id
