"""Finds a short phrase, in the callers' own words, that is true of most of a group."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from callgist.arrays import Floats
from callgist.components.requests import LOOSE_ENDS, unframed
from callgist.schema.calls import Call, Utterance
from callgist.text import flags as F
from callgist.text.pack import Batch, pack

_CLAUSES = re.compile(r"[.?!,;]\s+|[。、？！]|\s(?:but|because|(?:and|so)(?= (?:i|we|it|they|you|now)\b))\s", re.I)
_MOST_WORDS, _MOST_CHARACTERS, _CANDIDATES = 5, 72, 60
# What a label's mean similarity to its members is raised by: the share that use its rarest word, and its being a
# phrase that several say or that is a whole clause. Each word costs, and a lone word says too little.
SUPPORT, FLUENT, WORD_COST, LONE_WORD = 0.45, 0.05, 0.004, 0.14


def _phrases(batch: Batch) -> Iterator[tuple[int, str, frozenset[int], bool]]:
    """Yield each run of words that could stand alone: its clause, text and stems, and whether it ends the clause."""
    tokens, flags = batch.tokens, batch.token_flags
    stems, words = batch.stem[tokens.word].tolist(), [tokens.words[word] for word in tokens.word]
    loose = np.array([word in LOOSE_ENDS for word in words], bool)
    content = ((flags & (F.FUNCTION | F.FILLER | F.NUMERIC) == 0) & ~loose).tolist()
    negated, unfit = (flags & F.NEGATION > 0).tolist(), (flags & F.DIGITS > 0).tolist()
    for clause, (first, stop) in enumerate(zip(tokens.offsets[:-1].tolist(), tokens.offsets[1:].tolist(), strict=True)):
        for start in range(first, stop):
            if any(negated[max(first, start - 2) : start]):  # A phrase must not lose the "not" before it.
                continue
            for last in range(start, min(start + _MOST_WORDS, stop)):
                if (content[start] or negated[start] and last > start) and content[last] and not any(unfit[start:last]):
                    held = frozenset(stems[at] for at in range(start, last + 1) if content[at])
                    ends = last + 1 == stop or not content[last + 1]
                    yield clause, batch.text[tokens.start[start] : tokens.end[last]].lower(), held, ends


def ranked_labels(texts: Sequence[str], vectors: Floats, encode: Callable[[list[str]], Floats]) -> list[str]:
    """Return phrases of a group's requests, truest first. `encode` gives vectors that compare with the requests'."""
    clauses = [(member, unframed(clause)) for member, text in enumerate(texts) for clause in _CLAUSES.split(text)]
    batch = pack([Call(utterances=[Utterance(text=clause) for _, clause in clauses])])
    users: defaultdict[int, set[int]] = defaultdict(set)
    sayers: defaultdict[str, set[int]] = defaultdict(set)
    stems, whole = dict[str, frozenset[int]](), set[str]()
    for clause, phrase, held, ends in _phrases(batch):
        stems[phrase] = held
        sayers[phrase].add(clauses[clause][0])
        whole.update([phrase] * ends)
        for stem in held:
            users[stem].add(clauses[clause][0])

    def worth(phrase: str) -> float:
        shares, words = [len(users[stem]) / len(texts) for stem in stems[phrase]], len(phrase.split())
        fluency = min(len(sayers[phrase]) - 1, 2) / 2 + (phrase in whole)
        return SUPPORT * min(shares) + FLUENT * fluency - WORD_COST * words - LONE_WORD * (len(shares) == 1)

    # A word that few members use may be swapped for another, so the mean share picks the candidates.
    labels = sorted(stems, key=lambda p: (-worth(p) - np.mean([len(users[s]) for s in stems[p]]) / len(texts), p))
    labels = [label for label in labels if len(label) <= _MOST_CHARACTERS][:_CANDIDATES]
    if not labels:
        return [texts[0][:_MOST_CHARACTERS]]
    scores = encode(labels) @ vectors.mean(axis=0) + list(map(worth, labels))
    return [labels[at][0].upper() + labels[at][1:] for at in np.argsort(-scores, kind="stable")]
