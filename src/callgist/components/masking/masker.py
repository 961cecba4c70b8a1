"""Combines the tagger, the rules and the user's own patterns, and writes masked text."""

import re
from bisect import bisect_right
from collections import Counter
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from callgist.arrays import Ints, offsets_of
from callgist.schema.calls import Call, Marks, Utterance
from callgist.schema.names import ROLES
from callgist.jit import kernel
from callgist.components.masking.contacts import mask_contacts
from callgist.components.masking.context import KINDS, NAME, NUMBER, context_of
from callgist.components.masking.fields import is_card, is_phone, label_names, mask_metadata, names_in, placeholder
from callgist.components.masking.names import mask_introduced, mask_repeats, mask_unlisted
from callgist.components.masking.numbers import mask_numbers
from callgist.components.masking.restraint import unmask_ordinary
from callgist.components.masking.tagger import Tagger, bundled_tagger, describe, may_be_name
from callgist.settings import Masking
from callgist.text import flags as F
from callgist.text.pack import Batch, pack, pack_by_language
from callgist.text.tokens import code_points
from callgist.text.words import describer


@lru_cache(maxsize=16)
def compile_patterns(settings: Masking) -> list[tuple[str | None, re.Pattern[str]]]:
    """Return the allow-list, whose kind is None, and then the user's patterns."""
    allowed = [r"\s+".join(map(re.escape, phrase.split())) for phrase in settings.allow if phrase.strip()]
    entries: list[tuple[str | None, str]] = [(None, rf"(?<![A-Za-z\d]){phrase}(?![A-Za-z\d])") for phrase in allowed]
    entries += settings.kinds_and_patterns()
    return [(kind, re.compile(pattern, re.IGNORECASE | re.MULTILINE)) for kind, pattern in entries]


def find_personal(batch: Batch, settings: Masking, tagger: Tagger | None = None) -> tuple[Ints, list[str | None]]:
    """Return each token's kind of personal data, or 0, and the kinds' names."""
    tagger, english = tagger or bundled_tagger(), batch.language == "en"
    words = describe(batch, tagger.vocabulary)
    context, points = context_of(batch, words.flags), code_points(batch.text)
    kinds = tagger.tag(batch, words, context) if english else np.zeros(len(context.flags), np.int8)
    unmask_ordinary(context, kinds)
    mask_contacts(context, points, kinds)
    mask_numbers(context, points, kinds)
    mask_introduced(context, kinds, english)
    if english:
        mask_unlisted(context, kinds)
    mask_repeats(context, batch.stem, batch.tokens.word, *_known_names(batch, settings), kinds)
    # What the vendor has masked already, such as [PII], stays as it is.
    kinds[(context.shape & F.BRACKETED > 0) & (context.shape & F.UPPER > 0) & (context.flags & F.NUMERIC == 0)] = 0
    names = list(KINDS)
    for kind, pattern in compile_patterns(settings):
        names += [kind] * (kind not in names)
        for start, stop in zip(batch.characters[:-1].tolist(), batch.characters[1:].tolist(), strict=True):
            for found in pattern.finditer(batch.text, start, stop - 1):
                if found[0]:
                    first = batch.tokens.end.searchsorted(np.int32(found.start()), "right")
                    kinds[first : batch.tokens.start.searchsorted(np.int32(found.end()))] = names.index(kind)
    return kinds, names


def _known_names(batch: Batch, settings: Masking) -> tuple[Ints, Ints]:
    """Return, for each call, the stems of the names in its speaker labels and its metadata."""
    in_labels = [label_names(label) or () for label in batch.labels]
    names = [names_in(call.metadata, settings) for call in batch.calls]
    if any(in_labels):
        for call, own in enumerate(names):
            speakers = np.unique(batch.speaker[batch.offsets[call] : batch.offsets[call + 1]])
            # A label such as "Billing" is hidden to be safe, but is no reason to mask the word.
            own += [word for speaker in speakers for word in in_labels[speaker] if may_be_name(word)]
    stems = dict(zip(batch.word_stems, batch.stem.tolist(), strict=True)) if any(names) else {}
    describe_word = describer(batch.language)
    seeds = [[stems.get(describe_word(word).stem, -1) for word in own] for own in names]
    return np.array([seed for own in seeds for seed in own], np.int64), offsets_of([len(own) for own in seeds])


@kernel
def _spans(kinds: Ints, start: Ints, end: Ints, shape: Ints) -> Ints:
    """Join neighbouring tokens of one kind into rows of (start, end, kind)."""
    spans, count = np.empty((len(kinds), 3), np.int64), 0
    for token in range(len(kinds)):
        if kinds[token]:
            if shape[token] & F.FIRST or kinds[token - 1] != kinds[token]:
                spans[count, 0], spans[count, 2] = start[token], kinds[token]
                count += 1
            spans[count - 1, 1] = end[token]
    return spans[:count]


class Masker:
    """The personal data in a batch of whole calls, ready to be masked in whichever parts are shown."""

    def __init__(self, batch: Batch, settings: Masking) -> None:
        self._batch, self._settings = batch, settings
        kinds, self._names = find_personal(batch, settings)
        tokens = batch.tokens
        self._starts, self._ends, self._kinds = _spans(kinds, tokens.start, tokens.end, tokens.shape).T.tolist()
        self._labels: dict[int, dict[str | None, str]] = {}

    def text(self, start: int, end: int) -> str:
        """Return part of the batch's text, masked."""
        text, parts = self._batch.text, []
        for span in range(bisect_right(self._ends, start), len(self._ends)):
            first, stop = self._starts[span], self._ends[span]
            if first >= end:
                break
            kind = self._names[self._kinds[span]] or ""
            if self._kinds[span] == NUMBER and is_phone(text[first:stop]) and not is_card(text[first:stop]):
                kind = "phone"
            if first > start and (text[first - 1] == "+" or text[first - 1] == "(" and ")" in text[first:stop]):
                first -= 1
            parts += [text[start:first], placeholder(kind)]
            start = stop
        return "".join(parts) + text[start:end]

    def speaker(self, call: int, label: str | None) -> str | None:
        """Return a speaker's label, or "Agent 1" and the like if it is a name."""
        if label_names(label) is None:
            return label
        if call not in self._labels:
            batch, renamed = self._batch, self._labels.setdefault(call, {})
            part = slice(*batch.offsets[call : call + 2])
            labels = [batch.labels[speaker] for speaker in batch.speaker[part].tolist()]
            taken, numbers = set(labels), Counter[str]()
            for own, role in zip(labels, batch.role[part].tolist(), strict=True):
                title = (*ROLES, "speaker")[role].title()
                while own not in renamed and label_names(own) is not None:
                    numbers[title] += 1
                    if f"{title} {numbers[title]}" not in taken:
                        renamed[own] = f"{title} {numbers[title]}"
        return self._labels[call][label]

    def metadata(self, call: int) -> dict[str, Any]:
        """Return a call's metadata, masked."""
        metadata = self._batch.calls[call].metadata
        return metadata and mask_metadata(metadata, self._settings, lambda text: self._aside(call, text))

    def _aside(self, call: int, text: str) -> str:
        """Mask text that is about a call, such as a note, knowing the names that were said in it."""
        whole = self._batch.calls[call]
        span = range(
            *(bisect_right(self._ends, at) for at in self._batch.characters[self._batch.offsets[call : call + 2]])
        )
        said = [self._batch.text[self._starts[i] : self._ends[i]] for i in span if self._kinds[i] == NAME]
        return mask_text(text, " ".join(sorted({*said, *names_in(whole.metadata, self._settings)})), self._settings)

    def call(self, number: int) -> Call:
        """Return a whole call, masked. The spans of its marks are moved to fit."""
        call, first = self._batch.calls[number], self._batch.offsets[number]
        starts = self._batch.characters[first : first + len(call.utterances) + 1].tolist()
        utterances = [
            msgspec.structs.replace(u, text=self.text(start, stop - 1), speaker=self.speaker(number, u.speaker))
            for u, start, stop in zip(call.utterances, starts, starts[1:], strict=False)
        ]
        marks = call.marks and self._marks(number, call.marks, starts)
        return msgspec.structs.replace(
            call, utterances=utterances, marks=marks, metadata=self.metadata(number), source=None
        )

    def _marks(self, number: int, marks: Marks, starts: list[int]) -> Marks:
        def moved(listed: Any) -> Any:
            if listed is None:
                return None
            return [move(mark) for mark in listed]

        def move(mark: Any) -> Any:
            if isinstance(mark, list):
                return moved(mark)
            if isinstance(mark, int) or mark.span is None or not 0 <= mark.index < len(starts) - 1:
                return mark
            base, stop = starts[mark.index], starts[mark.index + 1] - 1
            span = tuple(len(self.text(base, min(base + offset, stop))) for offset in mark.span)
            return msgspec.structs.replace(mark, span=span)

        spans = {name: moved(getattr(marks, name)) for name in ("reason", "detail", "outcome", "follow_up", "summary")}
        references = marks.references and [self._aside(number, text) for text in marks.references]
        return Marks(**spans, references=references, category=marks.category)


@lru_cache(maxsize=1024)
def mask_text(text: str, names: str, settings: Masking) -> str:
    """Mask text that stands alone, given names that are known to be personal."""
    call = Call(utterances=[Utterance(text=text)], metadata={"name": names})
    batch = pack([call]) if text.isascii() else next(pack_by_language([call]))[1]
    return Masker(batch, settings).text(0, len(text))
