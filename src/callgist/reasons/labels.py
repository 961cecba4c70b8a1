"""Finds a short phrase, in the callers' own words, that is true of most of a group."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from callgist.arrays import Floats
from callgist.components.requests import LOOSE_ENDS, unframed
from callgist.schema.calls import Call, Utterance
from callgist.text import flags as F
from callgist.text.pack import Batch, pack

_CLAUSES = re.compile(r"[.?!,;]\s+|[。、？！]|\s(?:but|because|(?:and|so)(?= (?:i|we|it|they|you|now)\b))\s", re.I)
_MOST_WORDS, _MOST_CHARACTERS, _CANDIDATES = 5, 72, 60
_FEWEST_USERS, _USED_BY = 2, 0.25  # members, and their share, who use each word of a label if any label allows it
# What a label's mean similarity to its members is raised by: the share that use its rarest word, and its being a
# phrase that several say or that is a whole clause. Each word costs, and a lone word says too little.
SUPPORT, FLUENT, WORD_COST, LONE_WORD = 0.45, 0.05, 0.004, 0.14


def _phrases(batch: Batch, loose_ends: frozenset[str]) -> Iterator[tuple[int, str, frozenset[int], bool]]:
    """Yield each run of words that could stand alone: its clause, text and stems, and whether it ends the clause."""
    tokens, flags = batch.tokens, batch.token_flags
    stems, words = batch.stem[tokens.word].tolist(), [tokens.words[word] for word in tokens.word]
    loose = np.array([word in loose_ends for word in words], bool)
    content = ((flags & (F.FUNCTION | F.FILLER | F.NUMERIC) == 0) & ~loose).tolist()
    negated, unfit = (flags & F.NEGATION > 0).tolist(), (flags & (F.NUMERIC | F.WEEKDAY) > 0).tolist()
    for clause, (first, stop) in enumerate(zip(tokens.offsets[:-1].tolist(), tokens.offsets[1:].tolist(), strict=True)):
        for start in range(first, stop):
            if any(negated[max(first, start - 2) : start]):  # A phrase must not lose the "not" before it.
                continue
            for last in range(start, min(start + _MOST_WORDS, stop)):
                if (
                    (content[start] or negated[start] and last > start)
                    and content[last]
                    and not any(unfit[start : last + 1])
                ):
                    held = frozenset(stems[at] for at in range(start, last + 1) if content[at])
                    ends = last + 1 == stop or not content[last + 1]
                    yield clause, batch.text[tokens.start[start] : tokens.end[last]].lower(), held, ends


def ranked_labels(texts: Sequence[str], vectors: Floats, encode: Callable[[list[str]], Floats]) -> list[str]:
    """Return phrases of a group's requests, truest first. `encode` gives vectors that compare with the requests'."""
    clauses = [(member, unframed(clause)) for member, text in enumerate(texts) for clause in _CLAUSES.split(text)]
    batch = pack([Call(utterances=[Utterance(text=clause) for _, clause in clauses])])
    speakers = [member for member, _ in clauses]
    # Callers who share no word of substance may still all want "someone to come".
    telling, loose = (partial(_candidates, batch, speakers, ends) for ends in (LOOSE_ENDS, frozenset[str]()))
    many = max(_FEWEST_USERS, _USED_BY * len(texts))
    worth = telling(many) or loose(many + 1) or telling(_FEWEST_USERS) or telling(1)
    if not (labels := list(worth)):
        return [texts[0][:_MOST_CHARACTERS]]
    scores = encode(labels) @ vectors.mean(axis=0) + list(worth.values())
    return [labels[at][0].upper() + labels[at][1:] for at in np.argsort(-scores, kind="stable")]


def _candidates(batch: Batch, members: list[int], loose_ends: frozenset[str], fewest_users: float) -> dict[str, float]:
    """Return the likeliest phrases with their worth. `members` says whose each clause is."""
    users: defaultdict[int, set[int]] = defaultdict(set)
    sayers: defaultdict[str, set[int]] = defaultdict(set)
    stems, whole, count = dict[str, frozenset[int]](), set[str](), len(set(members))
    for clause, phrase, held, ends in _phrases(batch, loose_ends):
        stems[phrase] = held
        sayers[phrase].add(members[clause])
        whole.update([phrase] * ends)
        for stem in held:
            users[stem].add(members[clause])

    def uses(phrase: str) -> list[int]:
        return [len(users[stem]) for stem in stems[phrase]]

    def worth(phrase: str) -> float:
        fluency = min(len(sayers[phrase]) - 1, 2) / 2 + (phrase in whole)
        cost = WORD_COST * len(phrase.split()) + LONE_WORD * (len(stems[phrase]) == 1)
        return SUPPORT * min(uses(phrase)) / count + FLUENT * fluency - cost

    usable = [phrase for phrase in stems if len(phrase) <= _MOST_CHARACTERS and min(uses(phrase)) >= fewest_users]
    # A word that few members use may be swapped for another, so the mean share picks the candidates.
    usable.sort(key=lambda phrase: (-worth(phrase) - np.mean(uses(phrase)) / count, phrase))
    return {phrase: worth(phrase) for phrase in usable[:_CANDIDATES]}
