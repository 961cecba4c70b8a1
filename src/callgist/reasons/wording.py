"""Strips the greetings and framing from a request, and finds a short label in a group's own words."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from callgist.arrays import row_totals
from callgist.schema.calls import Call, Utterance
from callgist.text import flags as F
from callgist.text.pack import pack

_PHRASES = tomllib.loads(Path(__file__).with_name("wording.toml").read_text("utf-8"))
TYPICAL: list[str] = _PHRASES["typical"]
_ANYWHERE = re.compile(rf"(?<![\w'])(?:{'|'.join(_PHRASES['anywhere'])})(?![\w']),?|\[[A-Z_]+\]", re.IGNORECASE)
_OPENING = re.compile(rf"(?:[\s,]*(?:{'|'.join(_PHRASES['opening'])})(?![\w']))*[\s,]*", re.IGNORECASE)
_STAMMER = re.compile(r"\b([\w']+(?: [\w']+){0,2})(?:,? \1(?![\w']))+", re.IGNORECASE)
_SENTENCES = re.compile(r"(?<=[.?!])\s+")
_CLAUSES = re.compile(r"[.?!,;]\s+|[。、？！]|\s(?:but|because|(?:and|so)(?= (?:i|we|it|they|you|now)\b))\s", re.I)
_LABEL_WORDS, _LABEL_CHARACTERS, _PHRASE_WORDS, _CANDIDATES = 12, 72, 6, 12


def _unframed(text: str) -> str:
    return _OPENING.sub("", text, count=1)


def _shortened(text: str) -> str:
    kept = " ".join(text.split()[:_LABEL_WORDS])[:_LABEL_CHARACTERS]
    return kept + "…" * (len(kept) < len(text))


def core(request: str) -> str:
    """Return the request without what any request might hold, since groups would form around that."""
    said = " ".join(_ANYWHERE.sub(" ", request.replace("’", "'")).split())
    sentences = _SENTENCES.split(_STAMMER.sub(r"\1", said))
    kept = [own for own in map(_unframed, sentences) if re.search(r"\w", own)]
    return " ".join(kept) or request


def label_candidates(typical: Sequence[str], language: str) -> dict[str, float]:
    """Return short clauses of a group's most typical requests, and the phrases that several of them share.

    With each comes the share of the requests that use its words, on average.
    """
    clauses = [_unframed(own).strip(" .?!,") for text in typical for own in _CLAUSES.split(text)]
    clauses = [clause for clause in clauses if re.search(r"\w", clause)] or [typical[0]]
    batch = pack([Call(utterances=[Utterance(text=clause) for clause in clauses])], language)
    tokens, flags = batch.tokens, batch.token_flags
    content, negated = flags & (F.FUNCTION | F.FILLER) == 0, (flags & F.NEGATION > 0).tolist()
    shared: Counter[str] = Counter()
    for first, stop in zip(tokens.offsets[:-1].tolist(), tokens.offsets[1:].tolist(), strict=True):
        for start in range(first, stop):
            if any(negated[first:start]):  # A phrase must not lose the "not" before it.
                break
            for last in range(start + 1, min(start + _PHRASE_WORDS, stop)):
                if content[start] and content[last]:
                    shared[batch.text[tokens.start[start] : tokens.end[last]].lower()] += 1
    telling = row_totals(content, tokens.offsets)
    short = [_shortened(own) for own, words in zip(clauses, telling, strict=True) if words >= 2]
    phrases = [phrase for phrase, count in shared.most_common(_CANDIDATES) if count >= 3]
    whole = sorted(short[: 2 * _CANDIDATES], key=lambda own: own.endswith("…"))[:_CANDIDATES]
    # Where no one phrase speaks for a mixed group, its commonest words do.
    words = Counter(tokens.words[word] for word in tokens.word[content & (flags & F.NUMERIC == 0)])
    common = [word for word, count in words.most_common(3) if count >= 3]
    listed = [", ".join(common)] if len(common) > 1 else []
    support = {}
    for label in [*phrases, *whole, *listed] or [_shortened(typical[0])]:
        uses = [count for word, count in words.items() if word in label.lower() and len(word) > 2 - (language == "ja")]
        support[label] = min(sum(uses) / max(len(uses), 1) / len(typical), 1)
    return support
