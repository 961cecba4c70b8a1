"""Decides, from a whole file, which of the prefixes before a colon name speakers."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from callgist.io.columns import simplified
from callgist.io.speakers import is_anonymous, role_of, role_words, usual_names

# Whatever stands before a colon and could be someone's display name.
PREFIX = r"[+(]?[^\W_](?:[^:：<>?!\[\]\t]|(?<=\d):(?=\d\d\b)(?!\d\d )){0,60}?"
_ADDRESS = re.compile(r"\+?[\d(][\d ().*x-]{6,}|\S+@\S+")
_ASIDE = re.compile(r" ?\([^()]*\)")
_LONGEST_PARTICLE, _MOST_WORDS = 3, 7  # as in "van der"
_NEARLY_ALL = 0.7  # of a file's lines, which have a prefix if it labels every line


@lru_cache(maxsize=1024)
def is_role(label: str) -> bool:
    """Whether a label is only a role, or only numbers a speaker."""
    return simplified(label).rstrip("0123456789") in role_words() or (
        is_anonymous(label) and len(label) > 1 and not label.isdigit()
    )


@lru_cache(maxsize=1024)
def is_heading(label: str) -> bool:
    """Whether a label is one such as "Date" that stands above a transcript."""
    return simplified(label) in usual_names()["headers"]["keys"].split()


@lru_cache(maxsize=1024)
def is_name(label: str) -> bool:
    """Whether a label is written as names are: "Dr. Bob Ray", "Bob van Dijk", "Lee, Ann", a number or an email."""
    words = _ASIDE.sub("", label).replace("iPhone", "Phone").replace("iPad", "Pad").split() or [label]
    inner = all(not word[0].islower() or len(word) <= _LONGEST_PARTICLE for word in words[1:-1])
    sentence = any(word.endswith(".") and len(word) > 5 for word in words)
    plain = inner and not sentence and not words[0][0].islower() and not words[-1][0].islower()
    return bool(_ADDRESS.fullmatch(label)) or plain and len(words) <= _MOST_WORDS and not label.isdigit()


def speaker_labels(candidates: Sequence[tuple[str, bool]], lines: int) -> set[str]:
    """Return the labels that name speakers, given each "Label:" and whether it follows a finished line."""
    counts = Counter(
        label for label, _ in candidates if not is_heading(label) and (is_name(label) or not label.isdigit())
    )
    every_line = len(candidates) >= _NEARLY_ALL * lines
    fresh = {label for label, finished in candidates if finished}

    def speaks(label: str, uses: int) -> bool:
        short = len(label.split()) <= (3 if every_line and uses > 1 else 1)
        likely = is_name(label) or bool(role_of(label)) and len(label.split()) <= 4
        return (
            is_role(label)
            or uses > 1
            and (is_name(label) or short)
            or label in fresh
            and (likely or short and every_line)
        )

    labels = {label for label, uses in counts.items() if speaks(label, uses)}
    enough = any(map(is_role, labels)) or sum(counts[label] for label in labels) >= max(2, lines / 10)
    return labels if enough else set()
