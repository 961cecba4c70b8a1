"""Recall and over-masking, word by word, beside Presidio."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from benchmarks.data import hard_calls
from benchmarks.pages import table
from callgist import Call, pipeline
from callgist.components.masking.text import masks_within
from callgist.model.plan import Plan
from callgist.schema.calls import in_batches
from callgist.schema.names import KINDS
from callgist.settings import Summarizing
from callgist.text.pack import pack
from training.corpora import load

PLACES = Path(__file__).parent.parent / "tests/data/cases/places.txt"
Spans = list[list[tuple[int, int]]]  # for each utterance of each call in turn
_WORD = re.compile(r"[a-z0-9']+", re.IGNORECASE)
_ENTITIES = [
    "PERSON", "PHONE_NUMBER", "EMAIL_ADDRESS", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "US_BANK_NUMBER",
    "US_DRIVER_LICENSE", "US_PASSPORT", "LOCATION",
]  # fmt: skip


def ours(calls: list[Call], method: str = "auto") -> Spans:
    spans = []
    for some in in_batches(calls):
        annotated = pipeline.with_masks(pack(some), Plan(Summarizing(method=method), threads=2))
        spans += [
            [(start - base, end - base) for start, end, _ in masks_within(annotated, base, stop)]
            for base, stop in pairwise(annotated.batch.characters.tolist())
        ]
    return spans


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
    return [
        [(found.start, found.end) for found in _presidio()(said.text)] for call in calls for said in call.utterances
    ]


def words(calls: list[Call], masked: Spans) -> Iterator[tuple[str, str | None, bool]]:
    """Yield each word, the kind that it is marked as, and whether it was masked."""
    spans = iter(masked)
    for call in calls:
        marks = call.marked("personal") or []
        marked = list(zip(marks, call.spans(marks), strict=True))
        for index, (said, hidden) in enumerate(zip(call.utterances, spans, strict=False)):
            for word in _WORD.finditer(said.text):
                first, stop = word.span()
                kinds = [mark.kind for mark, (at, start, end) in marked if at == index and start < stop and first < end]
                yield (word[0], kinds[0] if kinds else None, any(start < stop and first < end for start, end in hidden))


def _shares(counted: Iterable[tuple[str, bool]]) -> dict[str, float]:
    counts = Counter(counted)
    return {name: counts[name, True] / (counts[name, True] + counts[name, False]) for name, _ in counts}


def by_kind(corpora: Path) -> str:
    calls, columns = [*load(corpora, "spoken/test"), *hard_calls()], {}
    for tool, find in (("`auto`", ours), ("`fast`", partial(ours, method="fast")), ("Presidio", presidio)):
        columns[tool] = _shares((kind or "other words", masked) for _, kind, masked in words(calls, find(calls)))
    return table(
        ["Share masked", *columns],
        [[kind, *(column[kind] for column in columns.values())] for kind in (*KINDS, "other words")],
    )


def recall(calls: list[Call], method: str, digits_count: bool = True) -> list[float]:
    """Return the share of personal words that are masked, and of the others."""
    calls = [call for call in calls if call.marked("personal") is not None]
    found = words(calls, ours(calls, method))
    shares = _shares(
        (bool(kind), masked) for word, kind, masked in found if kind or digits_count or not re.search(r"\d", word)
    )
    return [shares[True], shares[False]]


def places_kept(calls: list[Call], method: str) -> float:
    """Return the share of the mentions of listed towns that survive."""
    towns = re.compile(rf"\b({'|'.join(map(re.escape, PLACES.read_text().strip().splitlines()))})\b", re.IGNORECASE)
    said = (utterance.text for call in calls for utterance in call.utterances)
    kept = [
        not any(start < town.end() and town.start() < end for start, end in spans)
        for text, spans in zip(said, ours(calls, method), strict=True)
        for town in towns.finditer(text)
    ]
    return sum(kept) / len(kept)


def overall(corpora: Path) -> str:
    rows, methods = [], ("auto", "fast")
    for name in ("everyday/dev", "spoken/test", "evi/test", "multidogo/test"):
        rows.append(
            [
                name,
                *(
                    share
                    for method in methods
                    for share in recall(load(corpora, name), method, "multidogo" not in name)
                ),
            ]
        )
    towns = [f"{places_kept(load(corpora, 'sgd/test'), method):.1%}" for method in methods]
    header = ["Share masked", "Personal, `auto`", "Other, `auto`", "Personal, `fast`", "Other, `fast`"]
    return table(
        header, rows
    ) + "\n\nOf the mentions of towns in sgd/test, {} survive `auto`, and {} survive `fast`.".format(*towns)


TABLES = {"masking": overall, "masking-by-kind": by_kind}
