import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import callgist
from callgist import CallgistWarning
from callgist.text.pack import pack
from tests.helpers import ROOT, SHARED, call, needs_shared
from training.corpora import written_calls

JAPANESE = written_calls(ROOT / "tests" / "data" / "japanese.txt")
for each in JAPANESE:
    each.domain = each.id.split("-")[0]
SPANISH = (
    "a Buenos días, gracias por llamar, ¿en qué le puedo ayudar? | c {R Quiero cambiar la fecha de mi %s para el "
    "lunes.} | a Un momento, por favor. | a {O He cambiado la fecha de su %s.} | c Muchas gracias, adiós."
)


@given(st.text("abZé9 ,.\n-", max_size=40))
def test_tokens_are_the_runs_of_letters_and_digits(text):
    batch = pack([callgist.Call(utterances=[callgist.Utterance(text=text)])])
    assert [batch.tokens.words[word] for word in batch.tokens.word] == re.findall(r"\w+", text.lower())
    assert [text[a:b] for a, b in zip(batch.tokens.start, batch.tokens.end, strict=True)] == re.findall(r"\w+", text)


def test_interjections_are_content_words():
    assert [stem for stem in pack([call("c Yes, sorry, the payments")]).word_stems if stem] == [
        "yes",
        "sorri",
        "payment",
    ]
    assert [stem for stem in pack([call("c はい、荷物が届きません")], "ja").word_stems if stem] == [
        "はい",
        "荷物",
        "届く",
    ]


def test_an_untrained_japanese_summary_has_the_reason_and_no_set_phrases():
    with pytest.warns(CallgistWarning, match="language 'ja'") as told:
        summaries = callgist.summarize(JAPANESE)
    assert len(told) == 1
    assert [each.reason.index for each in summaries] == [each.marks.reason[0].index for each in JAPANESE]
    assert not re.search("かしこまりました|少々お待ち|ありがとう|お世話", repr(list(summaries)))


def test_both_papers_models_learn_japanese():
    held = [each for each in JAPANESE if each.id[-1] in "67"]
    model = callgist.train([each for each in JAPANESE if each not in held], topics=6, phrase_support=3)
    scores = callgist.evaluate(held, model).methods
    assert scores["intent"]["reason_top1"].value == scores["auto"]["domain_accuracy"].value == 1
    assert scores["lead"]["reason_top1"].value == 0
    for summary in callgist.summarize(held, model, method="cshmm"):
        assert summary.summary and "お電話ありがとう" not in repr(summary)


def test_a_snowball_language_trains_and_summarises():
    calls = [call(SPANISH % (word, word), str(n), word) for n, word in enumerate(["vuelo", "pedido"] * 6)]
    model = callgist.train(calls, topics=4)
    summary = callgist.summarize(msgspec.structs.replace(calls[0], domain=None), model)
    assert (model.language, summary.domain, summary.reason.index) == ("es", "vuelo", 1)


def test_another_language_gets_no_confidence_from_the_english_model():
    with pytest.warns(CallgistWarning, match="language 'es'"):
        reason = callgist.summarize(call(SPANISH % ("vuelo", "vuelo"))).reason
    assert (reason.index, reason.confidence) == (1, None)


@needs_shared
@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
def test_real_japanese_dialogues_get_a_reason_from_the_caller():
    calls = callgist.read_calls(SHARED / "corpora" / "asdc")
    for summary in callgist.summarize(calls[:40]):
        assert summary.section("reason")[0].role == "caller"
        assert not any(line.text.strip("。") == "かしこまりました" for line in summary.summary)
