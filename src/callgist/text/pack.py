"""Packs calls of one language into flat arrays."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Ints, offsets_of, owners
from callgist.io.speakers import role_of
from callgist.schema.calls import Call, Mark
from callgist.schema.names import ROLES
from callgist.text import flags as F
from callgist.text.language import detect, language_code, plainly_packed_language
from callgist.text.tokens import Tokens, tokenise
from callgist.text.words import describer


@dataclass(frozen=True)
class Batch:
    """Calls as arrays. Every number here is local to the batch, and no result may depend on its value."""

    calls: Sequence[Call]
    language: str
    text: str  # every utterance, each followed by a line break
    offsets: Ints  # [call + 1] each call's utterances
    characters: Ints  # [utterance + 1] each utterance's place in text
    speaker: Ints  # [utterance] index into labels
    labels: list[str | None]
    role: Ints  # [utterance] CALLER, AGENT, SYSTEM or UNKNOWN
    tokens: Tokens
    flags: Ints  # [word]
    forms: Sequence[str]  # [word] what a model may store for it
    word_stems: Sequence[str]  # [word] empty unless it is a content word

    @cached_property
    def token_flags(self) -> Ints:
        """[token] the flags of its word."""
        return self.flags.take(self.tokens.word)

    @cached_property
    def stem(self) -> Ints:
        """[word] a number shared by the words of one stem, or -1 if it is not a content word."""
        first: dict[str, int] = {"": -1}
        return np.fromiter(map(first.setdefault, self.word_stems, count()), np.int32, len(self.word_stems))

    def among(self, words: frozenset[str]) -> Bools:
        """[word] whether it is one of some words."""
        return np.fromiter(map(words.__contains__, self.tokens.words), bool, len(self.tokens.words))

    @cached_property
    def call_tokens(self) -> Ints:
        """[call + 1] each call's tokens."""
        return self.tokens.offsets[self.offsets]

    @cached_property
    def call_of(self) -> Ints:
        """[utterance] its call."""
        return owners(self.offsets)

    @property
    def domains(self) -> list[str | None]:
        """[call] the domain that it gives."""
        return [call.domain for call in self.calls]

    @cached_property
    def lengths(self) -> Ints:
        """[utterance] its length in characters."""
        return np.diff(self.characters) - 1

    @cached_property
    def origins(self) -> Ints:
        """[call] a number that copies of one call share, so that training counts them once."""
        first: dict[object, int] = {}
        keys = [n if call.id is None else (call.source, call.id) for n, call in enumerate(self.calls)]
        return np.array([first.setdefault(key, len(first)) for key in keys], np.int64)

    def hiding(self, hidden: Bools) -> "Batch":
        """Return the batch with no stored form for the given tokens, so that no model can learn them.

        Numbers stay: digits are stored only as shapes, and neither topics nor phrases take number words.
        """
        tokens, size = self.tokens, len(self.flags)
        word = np.where(hidden & (self.token_flags & F.NUMERIC == 0), tokens.word + size, tokens.word)
        return replace(
            self,
            tokens=tokens._replace(words=tokens.words * 2, word=word),
            flags=np.tile(self.flags, 2),
            forms=[*self.forms, *[""] * size],
            word_stems=[*self.word_stems] * 2,
        )

    def with_roles(self, role: Ints) -> "Batch":
        """Return the batch with other roles, keeping what has been worked out about its words."""
        copy = replace(self, role=role)
        vars(copy).update(vars(self), role=role)
        return copy

    def marked_tokens(self, call: int, marks: list[Mark]) -> Iterator[tuple[int, int]]:
        """Yield the range of tokens that each of a call's marks touches."""
        for index, start, end in self.calls[call].spans(marks):
            utterance = self.offsets[call] + index
            first, stop = self.tokens.offsets[utterance : utterance + 2]
            base = int(self.characters[utterance])
            yield (  # A key of another type would make NumPy convert the whole utterance for each mark.
                first + self.tokens.end[first:stop].searchsorted(np.int32(base + start), "right"),
                first + self.tokens.start[first:stop].searchsorted(np.int32(base + end)),
            )

    def token_marks(self, name: str) -> tuple[Bools, Bools]:
        """Return which tokens carry one kind of mark, and for which calls that kind is known."""
        marked = np.zeros(len(self.tokens.word), bool)
        for number, call in enumerate(self.calls):
            for first, stop in self.marked_tokens(number, call.marked(name) or []):
                marked[first:stop] = True
        return marked, np.array([call.marked(name) is not None for call in self.calls], bool)


class Lines(NamedTuple):
    """Lines divide the batch's tokens. One that spans fragments holds any "mm-hm" said between them."""

    tokens: Ints  # [line + 1]
    offsets: Ints  # [call + 1]
    utterance: Ints  # [line] where it starts
    continues: Bools  # [line] whether it is in the same sentence or unpunctuated turn as the line before
    role: Ints  # [line]


def pack(calls: Sequence[Call], language: str = "en") -> Batch:
    """Tokenise calls as the given language."""
    utterances = [said for call in calls for said in call.utterances]
    texts = [said.text for said in utterances]
    characters = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    texts.append("")
    text = "\n".join(texts)
    if language == "ja":
        from callgist.text.japanese import tokenise_japanese

        tokens, words = tokenise_japanese(text, characters)
    else:
        tokens = tokenise(text, characters)
        words = list(map(describer(language), tokens.words))
    flags, stems, forms = zip(*words, strict=True) if words else ((), (), ())
    voices: defaultdict[tuple[str | None, str | None], int] = defaultdict(count().__next__)
    speaker = np.array([voices[said.speaker, said.role] for said in utterances], np.int32)
    named = [role or role_of(label) for label, role in voices]
    roles = np.array([F.UNKNOWN if role is None else ROLES.index(role) for role in named], np.int8)
    offsets = offsets_of([len(call.utterances) for call in calls])
    labels = [label for label, _ in voices]
    return Batch(
        calls, language, text, offsets, characters, speaker, labels, roles[speaker], tokens,
        np.array(flags, np.int64), forms, stems,
    )  # fmt: skip


def languages_of(batch: Batch, expected: str) -> list[str]:
    """Return each call's language: the one that its words plainly show, else the one that it states, else a guess."""
    plain, bounds = plainly_packed_language(batch.token_flags, batch.call_tokens), batch.characters[batch.offsets]
    unsure = "en" if expected == "ja" else expected
    return [
        batch.language if sure else language_code(call.language) or detect(batch.text[start:stop]) or unsure
        for call, sure, start, stop in zip(
            batch.calls, plain.tolist(), bounds.tolist(), bounds[1:].tolist(), strict=False
        )
    ]


def pack_by_language(calls: Sequence[Call], expected: str = "en") -> Iterator[tuple[Sequence[int], Batch]]:
    """Yield a batch for each language among the calls, with its calls' places in the input."""
    batch = pack(calls, "en" if expected == "ja" else expected)
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, language in enumerate(languages_of(batch, expected)):
        places[language].append(place)
    if list(places) == [batch.language]:
        yield range(len(calls)), batch
        return
    for language, members in places.items():
        yield members, pack([calls[place] for place in members], language)
