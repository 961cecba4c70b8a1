"""Calls as lists of tagged words, in which form they can be altered without losing their marks."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from callgist.schema.calls import Call, Marks, Span, Utterance
from callgist.schema.names import FLAGS, KINDS, ROLES, SECTIONS

# A word's tags are bits: who really said it, its sections, its flags, and its kind of personal data.
TAG = {name: 1 << place for place, name in enumerate((*ROLES, *SECTIONS, *FLAGS, *KINDS))}
VOICE, SECTION, FLAG, PERSONAL = (sum(map(TAG.__getitem__, names)) for names in (ROLES, SECTIONS, FLAGS, KINDS))
ENDING = TAG["outcome"] | TAG["follow_up"]
_WORD = re.compile(r"\S+")


class Word(NamedTuple):
    text: str
    tags: int


class Turn(NamedTuple):
    role: str | None  # as the transcript states it, which may be wrong
    words: list[Word]

    def has(self, tags: int) -> bool:
        """Whether any word carries any of the tags."""
        return any(word.tags & tags for word in self.words)

    def without(self, tags: int) -> "Turn":
        """Return the turn with the tags taken off."""
        return Turn(self.role, [Word(word.text, word.tags & ~tags) for word in self.words])


Turns = list[Turn]


@dataclass(frozen=True)
class Draft:
    id: str
    turns: Turns
    known: frozenset[str]  # the sections, "flags" and "personal", where their marks are complete
    status: str | None = None
    category: str | None = None
    domain: str | None = None
    terse: bool = False  # only the best line of each section is marked

    def saying(self, turns: Turns) -> "Draft":
        """Return the draft with other turns, less the empty ones."""
        return replace(self, turns=[turn for turn in turns if turn.words])


def draft_of(call: Call) -> Draft:
    """Tag each word of a call with the marks that touch it."""
    marks = call.marks or Marks()
    spans: list[list[tuple[int, int, int]]] = [[] for _ in call.utterances]
    for name, listed in (*((name, call.marked(name)) for name in SECTIONS), *(marks.flags or {}).items()):
        for index, start, end in call.spans(listed if isinstance(listed, list) else []):
            spans[index].append((start, end, TAG[name]))
    for mark, (index, start, end) in zip(marks.personal or [], call.spans(marks.personal or []), strict=True):
        spans[index].append((start, end, TAG.get(getattr(mark, "kind", None) or "", TAG["secret"])))
    turns = []
    for utterance, held in zip(call.utterances, spans, strict=True):
        words = [
            Word(
                found[0],
                TAG.get(utterance.role or "", 0)
                | sum({t for a, b, t in held if a < found.end() and found.start() < b}),
            )
            for found in _WORD.finditer(utterance.text)
        ]
        turns.append(Turn(utterance.role, words))
    known = frozenset(name for name in (*SECTIONS, "flags", "personal") if call.marked(name) is not None)
    return Draft(call.id, [], known, marks.status, marks.category, call.domain).saying(turns)


def _spans(turns: Turns, name: str) -> list[Span]:
    spans: list[Span] = []
    for index, turn in enumerate(turns):
        at, inside = 0, False
        for text, tags in turn.words:
            if tags & TAG[name]:
                start = spans.pop().span[0] if inside else at
                spans.append(Span(index, (start, at + len(text)), name if name in KINDS else None))
            at, inside = at + len(text) + 1, bool(tags & TAG[name])
    return spans


def call_of(draft: Draft, marked: bool = True) -> Call:
    """Write a draft out in the call format."""
    utterances = [
        Utterance(speaker=turn.role, role=turn.role, text=" ".join(word.text for word in turn.words))
        for turn in draft.turns
    ]
    marks = Marks(status=draft.status)
    for name in draft.known.intersection(SECTIONS) if marked else ():
        setattr(marks, name, _spans(draft.turns, name))
    if marked and "personal" in draft.known:
        marks.personal = [span for kind in KINDS for span in _spans(draft.turns, kind)]
    if marked and "flags" in draft.known:
        marks.flags = {name: _spans(draft.turns, name) for name in FLAGS}
    return Call(id=draft.id, domain=draft.domain, utterances=utterances, marks=marks)
