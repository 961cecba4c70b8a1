"""Measures one summary against whichever marks its call has."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

import Stemmer

from callgist.errors import require
from callgist.learn.codes import code_of
from callgist.schema.calls import Call, Utterance
from callgist.schema.names import FLAGS, SECTIONS
from callgist.schema.summaries import Summary
from callgist.text.pack import pack

_WORD = re.compile(r"[a-z0-9']+")
CONFIDENT = 0.9


class Share(NamedTuple):
    """A metric over many calls is the sum of their parts over the sum of their wholes."""

    part: float
    whole: float = 1.0


Measures = dict[str, Share]


def _pack_text(text: str, language: str) -> Any:
    return pack([Call(utterances=[Utterance(text=text)])], language)


@cache
def _english() -> tuple[frozenset[str], Any]:
    return require("sklearn.feature_extraction.text", "train").ENGLISH_STOP_WORDS, Stemmer.Stemmer("english")


def content_words(text: str, language: str) -> set[str]:
    """Return a text's content stems. English drops scikit-learn's stop words, so that scores can be compared."""
    if language != "en":
        return set(_pack_text(text, language).word_stems) - {""}
    stop_words, stemmer = _english()
    return set(stemmer.stemWords([word for word in _WORD.findall(text.lower()) if word not in stop_words]))


def overlap(chosen: set[Any], wanted: set[Any]) -> tuple[float, float, float]:
    """Return precision, recall and F."""
    both = len(chosen & wanted)
    return (both / max(len(chosen), 1), both / max(len(wanted), 1), 2 * both / max(len(chosen) + len(wanted), 1))


class _RougeTokens:
    """rouge-score's own tokens for English, remembered word by word; ours for other languages."""

    def __init__(self, language: str) -> None:
        self._language = language
        tokenizer = require("rouge_score.tokenizers", "train").DefaultTokenizer(use_stemmer=True)
        self._word = lru_cache(maxsize=1 << 16)(tokenizer.tokenize)

    def tokenize(self, text: str) -> list[str]:
        if self._language == "en":
            return [token for word in text.split() for token in self._word(word)]
        batch = _pack_text(text, self._language)
        return [batch.word_stems[word] or batch.tokens.words[word] for word in batch.tokens.word]


@cache
def _rouge(language: str) -> Any:
    scorer = require("rouge_score.rouge_scorer", "train")
    return scorer.RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=_RougeTokens(language))


def _characters(spans: Any) -> set[tuple[int, int]]:
    return {(index, at) for index, start, end in spans for at in range(start, end)}


def measure(call: Call, summary: Summary, language: str, sections: bool = True) -> Measures:
    """Return every measure that the call's marks allow. `sections` is False for methods that have none."""
    text = " ".join(line.text for line in summary.summary)
    found: Measures = {}
    if (reasons := call.marked("reason")) is not None:
        marked = {index for index, _, _ in call.spans(reasons)}
        if marked:
            ranks = [rank for rank, index in enumerate(summary.reason_ranking, 1) if index in marked]
            found["reason_mrr"] = Share(1 / ranks[0] if ranks else 0)
            found["reason_top1"] = Share(summary.reason is not None and summary.reason.index in marked)
        else:
            found["no_reason"] = Share(summary.reason is None)
        found["reason"] = found["reason_top1" if marked else "no_reason"]
    if call.marks and call.marks.references:
        scores = overlap(content_words(text, language), content_words(call.marks.references[0], language))
        found |= zip(("content_precision", "content_recall", "content_f"), map(Share, scores), strict=True)
    if call.marks and call.marks.summary:
        picks = [
            " ".join(call.utterances[i].text[a:b] for i, a, b in sorted(call.spans(person)))
            for person in call.marks.summary
        ]
        people = [_rouge(language).score(picked, text) for picked in picks]
        found |= {name: Share(sum(person[name].fmeasure for person in people) / len(people)) for name in people[0]}
    for name in SECTIONS[2:] if sections else ():
        if (marks := call.marked(name)) is not None:
            spans, lines = list(call.spans(marks)), summary.section(name)
            hits = [[line.index == i and line.span[0] < b and a < line.span[1] for i, a, b in spans] for line in lines]
            found[f"{name}_precision"] = Share(sum(map(any, hits)), len(lines))
            found[f"{name}_recall"] = Share(sum(map(any, zip(*hits, strict=True))), len(spans))
            found[f"{name}_found"] = Share(any(map(any, hits[:3])), bool(spans))
    if all(call.marked(name) is not None for name in SECTIONS):
        wanted = _characters(span for name in SECTIONS for span in call.spans(call.marked(name) or []))
        chosen = _characters((line.index, *line.span) for line in summary.summary)
        found["span_f"] = Share(overlap(chosen, wanted)[2], bool(wanted))
    length = sum(len(utterance.text) for utterance in call.utterances)
    found["compression"] = Share(
        sum(line.span[1] - line.span[0] for line in summary.summary) / max(length, 1), bool(length)
    )
    return found


def measure_answers(call: Call, summary: Summary, code_field: str | None = None) -> Measures:
    """Measure the status, the flags and the code, where the call has marks for them and the model gives them."""
    found: Measures = {}
    if (status := call.marked("status")) and summary.status:
        right, sure = summary.status == status, (summary.status_confidence or 0) >= CONFIDENT
        found |= {"status": Share(right), "status_when_sure": Share(right and sure, sure)}
    if call.marks and call.marks.flags is not None and summary.flags is not None:
        wanted, raised = {name for name, shown in call.marks.flags.items() if shown}, {f.name for f in summary.flags}
        # Summed over calls, twice the hits over the raised and the wanted is F.
        found["flags_f"] = Share(2 * len(wanted & raised), len(wanted) + len(raised))
        found |= {f"{f}_f": Share(2 * (f in wanted & raised), (f in wanted) + (f in raised)) for f in FLAGS}
    if code := code_of(call, code_field):
        found["code"] = Share((summary.code or "").casefold() == code.casefold())
    return found
