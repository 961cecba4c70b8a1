import pytest

import callgist
from benchmarks.masking import ours, words
from callgist import Masking
from tests.helpers import CASES, call, corpus


def masked(text, **settings):
    return " | ".join(said.text for said in callgist.redact(call(text), Masking(**settings)).utterances)


@pytest.mark.parametrize(
    "text",
    [
        "a And the long number? | c {number four four one seven, double two, nine oh three}",
        "a card number please | c {number four five three nine} | a mm hm | c {number one four eight eight}",
        "a And the code on the back? | c {secret 737}",
        "a what's your pin | c it's {secret nine one eight two}",
        "a Your mother's maiden name? | c {secret Baker}.",
        "a what's your email | c {email b dot hope at example dot com}",
        "c Write to {email jo.marsh+x@example.co.uk} please.",
        "a how do you spell that | c {name k o w a l s k i}",
        "a who am i speaking to | c my name is {name siobhan okafor} | a thanks {name siobhan}",
        "a parts desk {name dezzie} speaking | c morning {name dezzie}",
        "s please hold | a repairs {name oonagh} | c hello",
        "a Hello. | c Hi, it's {name Joost Dekkers}, at the garden centre.",
        "a Date of birth? | c {birth_date The ninth of May, nineteen eighty-two}.",
        "c I live at {address 14 Larch Avenue}, and the postcode is {address SW1A 2AA}.",
        "c Ring me on {phone +44 7700 900123}.",
        "c My social is {number 078-05-1120}.",
        "c The booking reference is {number XK4P7Q}.",
    ],
)
def test_personal_words_are_masked_as_people_speak_them(text):
    calls = [call(text)]
    assert [word for word, kind, hidden in words(calls, ours(calls)) if kind and not hidden and word != "The"] == []


@pytest.mark.parametrize(
    "text",
    [
        "I've refunded $1,240.50 and it takes 3 to 5 days.",
        "that's two hundred and eighteen pounds forty",
        "The engineer comes on March 14th between 9:30 and 11:00.",
        "It runs from five PM to seven PM, with fifty percent off.",
        "I'm on the Premium plan with an iPhone 15.",
    ],
)
def test_amounts_dates_and_products_stay(text):
    assert masked(f"a Your date of birth? | c 3 May 1980. | a Thanks. | a {text}").endswith(text)


def test_a_name_is_masked_where_it_recurs_but_not_as_an_ordinary_word():
    assert masked("c My name is Bill Hope. | a Thanks, Bill. I hope the bill is clear.") == (
        "My name is [NAME]. | Thanks, [NAME]. I hope the bill is clear."
    )
    assert masked("c Hi Alex! I have a question.") == "Hi [NAME]! I have a question."


@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
def test_japanese_names_numbers_and_emails():
    text = masked(
        "c 田中と申します。 | c 電話番号は090-1234-5678です。 | c メールはtaro@example.jpです。 | a 料金は3000円です。"
    )
    assert not any(word in text for word in ("田中", "1234", "5678", "taro"))
    assert "3000円" in text


def test_the_users_patterns_and_allow_list():
    text = "c My name is Alexa and it's about project bluebird."
    assert (
        masked(text, patterns=["PROJECT=blue\\w+"], allow=["alexa"])
        == "My name is Alexa and it's about project [PROJECT]."
    )


def test_labels_and_metadata():
    metadata = {"CustomerName": "Ana Ruiz", "phone": "555-0100", "note": "paid by 4111 1111 1111 1111"}
    kept = {"agent": "Tom Hale", "queue": "billing", "ticket": "T-100234", "date": "2026-03-09"}
    turns = [{"speaker": "Tom Hale", "text": "How can I help?"}, {"speaker": "Ana Ruiz", "text": "I need a refund."}]
    made = callgist.redact({"utterances": turns, "metadata": metadata | kept})
    assert [said.speaker for said in made.utterances] == ["Agent 1", "Caller 1"]
    assert made.metadata == {"CustomerName": "[NAME]", "phone": "[PHONE]", "note": "paid by [NUMBER]"} | kept
    changed = callgist.redact(
        {"utterances": turns, "metadata": metadata | kept}, Masking(keep_fields="phone", mask_fields="queue")
    )
    assert (changed.metadata["phone"], changed.metadata["queue"]) == ("555-0100", "[MASKED]")


def test_summaries_are_masked_by_default_from_lines_that_they_do_not_show():
    assert "Priscilla" not in repr(callgist.summarize(call()))
    assert "Priscilla" in repr(callgist.summarize(call(), redact=False))


@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
@pytest.mark.parametrize("unit", ["7", "7 ", "seven ", "b "])
def test_a_very_long_run_is_one_mask(unit):
    assert callgist.redact(call(f"c {unit * 200_000}"), method="fast").utterances[0].text.count("[") == 1


def test_recall_on_spoken_calls_and_the_reported_cases():
    for calls, least in ((corpus("spoken/dev"), 0.97), (callgist.read_calls(CASES / "calls.jsonl"), 1)):
        found = list(words(calls, ours(calls)))
        personal, other = ([hidden for _, kind, hidden in found if bool(kind) == wanted] for wanted in (True, False))
        assert sum(personal) >= least * len(personal)
        assert sum(other) <= 0.02 * len(other)


@pytest.mark.parametrize("month", ["April", "May", "June", "August"])
def test_a_month_before_its_day_is_no_name(month):
    assert f"{month} twelfth" in masked(f"a Who's that? | c It's Ann Lee. | a Thanks. Ask again {month} twelfth.")


@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
@pytest.mark.parametrize(("said", "amount"), [("费用是4800元。", "4800元"), ("요금은 35000원입니다.", "35000원")])
def test_an_amount_with_no_space_before_its_currency_stays(said, amount):
    assert amount in masked(f"a {said}")
