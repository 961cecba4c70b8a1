"""Recall and over-masking, word by word, beside Presidio."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from callgist.components.masking.masker import find_personal

from benchmarks.data import hard_calls
from benchmarks.pages import table
from callgist import Call, Masking
from callgist.components.masking.context import KINDS
from callgist.components.masking.tagger import Tagger
from callgist.text.pack import pack
from training.corpora import load
from training.tagger import build_tagger

Spans = list[list[tuple[int, int]]]  # for each utterance of each call in turn
_WORD = re.compile(r"[a-z0-9']+", re.IGNORECASE)
_ENTITIES = [
    "PERSON", "PHONE_NUMBER", "EMAIL_ADDRESS", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "US_BANK_NUMBER",
    "US_DRIVER_LICENSE", "US_PASSPORT", "LOCATION",
]  # fmt: skip


def ours(calls: list[Call], tagger: Tagger | None = None) -> Spans:
    batch = pack(calls)
    kinds, tokens = find_personal(batch, Masking(), tagger)[0], batch.tokens
    return [
        [(tokens.start[token] - base, tokens.end[token] - base) for token in range(first, stop) if kinds[token]]
        for base, first, stop in zip(batch.characters, tokens.offsets, tokens.offsets[1:], strict=False)
    ]


@cache
def _presidio() -> Callable[[str], Iterable]:
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NlpEngineProvider
    from tldextract import tldextract

    tldextract.TLD_EXTRACTOR = tldextract.TLDExtract(suffix_list_urls=())  # It would fetch a list.
    # Presidio would try to download a model that is missing.
    import en_core_web_sm  # conda-forge: spacy-model-en_core_web_sm

    models = [{"lang_code": "en", "model_name": en_core_web_sm.__name__}]
    engine = NlpEngineProvider(nlp_configuration={"nlp_engine_name": "spacy", "models": models}).create_engine()
    analyser = AnalyzerEngine(nlp_engine=engine)
    return lambda text: analyser.analyze(text, "en", _ENTITIES)


def presidio(calls: list[Call]) -> Spans:
    return [[(own.start, own.end) for own in _presidio()(said.text)] for call in calls for said in call.utterances]


def words(calls: list[Call], masked: Spans) -> Iterator[tuple[str, str | None, bool]]:
    """Yield each word, the kind that it is marked as, and whether it was masked."""
    spans = iter(masked)
    for call in calls:
        marks = call.marked("personal") or []
        marked = list(zip(marks, call.spans(marks), strict=True))
        for index, (said, own) in enumerate(zip(call.utterances, spans, strict=False)):
            for word in _WORD.finditer(said.text):
                first, stop = word.span()
                kinds = [mark.kind for mark, (at, start, end) in marked if at == index and start < stop and first < end]
                yield (word[0], kinds[0] if kinds else None, any(start < stop and first < end for start, end in own))


def _shares(counted: Iterable[tuple[str, bool]]) -> dict[str, float]:
    counts = Counter(counted)
    return {name: counts[name, True] / (counts[name, True] + counts[name, False]) for name, _ in counts}


def by_kind(corpora: Path) -> str:
    columns = {}
    for name, calls in (("spoken/test", load(corpora, "spoken/test")), ("hard calls", hard_calls())):
        for tool, find in (("callgist", ours), ("Presidio", presidio)):
            found = list(words(calls, find(calls)))
            counted = [(kind or "other words", masked) for _, kind, masked in found]
            counted += [("all personal words", masked) for _, kind, masked in found if kind]
            columns[f"{name}, {tool}"] = _shares(counted)
    kinds = sorted(
        {kind for own in columns.values() for kind in own if " " not in kind},
        key=lambda kind: (kind not in KINDS, kind),
    )
    rows = [
        [kind, *(own.get(kind, "-") for own in columns.values())]
        for kind in (*kinds, "all personal words", "other words")
    ]
    return table(["Share masked", *columns], rows)


def left_out(corpora: Path) -> str:
    test, counts = load(corpora, "multidogo/test"), {}
    for domain in sorted({call.domain for call in test}):
        calls = [call for call in test if call.domain == domain and call.marked("personal") is not None]
        counted = counts[domain] = []
        for word, kind, masked in words(calls, ours(calls, build_tagger(corpora, domain))):
            digits = sum(map(str.isdigit, word))
            counted += [("marked", masked)] * bool(kind) + [("long", masked)] * bool(kind and digits >= 4)
            counted += [("other", masked)] * (not kind and not digits)
    counts["All"] = sum(counts.values(), [])
    rows = [[name, *map(_shares(own).get, ("marked", "long", "other"))] for name, own in counts.items()]
    return table(["Domain left out", "Marked words", "With four or more digits", "Unmarked words, no digits"], rows)


TABLES = {"masking": by_kind, "masking-left-out": left_out}
