"""Seeded changes to annotated calls that keep their marks true."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from random import Random

from training.corpora import DATA, blocks
from training.word_table import faker_names

_PIECE = re.compile(r"\{\w+ |\}|\s+|[^\s{}]+")
_DIGIT_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_BACKCHANNELS = ["mm hm", "mhm", "yeah", "okay", "right", "uh huh", "[noise]"]
_HESITATIONS = ["um", "uh", "er", "like", "you know", "I mean"]


@cache
def stock(kind: str) -> list[list[str]]:
    """Return the exchanges of one kind that say nothing about the matter in hand: menus, holds, small talk."""
    return [lines for title, lines in blocks(DATA / "routine.txt") if title == kind]


@cache
def _names() -> tuple[list[str], list[str]]:
    return faker_names("first_names"), faker_names("last_names")


def _each_word(lines: list[str], change: Callable[[str], str]) -> list[str]:
    def piece(found: re.Match[str]) -> str:
        return found[0] if found[0][0] in "{} " else change(found[0])

    changed = (line[:2] + re.sub(r"(?<=\s)\s+", "", _PIECE.sub(piece, line[2:])).strip() for line in lines)
    return list(changed)


def strip_punctuation(lines: list[str]) -> list[str]:
    """Write a call as a recogniser with no formatting would."""
    return _each_word(lines, lambda word: re.sub(r"[,?!;\"—]|[.:](?!\w)", "", word.lower()).replace("-", " "))


def mishear(lines: list[str], words: Sequence[str], rate: float, random: Random) -> list[str]:
    """Substitute, drop and insert words in the proportions 12 : 5 : 3, at a word error rate of `rate`."""

    def change(word: str) -> str:
        chance = random.random() / rate
        if chance < 0.85:
            return random.choice(words) if chance < 0.6 else ""
        return f"{word} {random.choice(words)}" if chance < 1 else word

    return _each_word(strip_punctuation(lines), change)


def hesitate(lines: list[str], random: Random) -> list[str]:
    """Add fillers and stammers."""

    def change(word: str) -> str:
        chance = random.random()
        return (
            f"{random.choice(_HESITATIONS)} {word}"
            if chance < 0.03
            else f"{word} {word}"
            if chance < 0.04 and word.isalpha()
            else word
        )

    return _each_word(lines, change)


def fragment(lines: list[str], random: Random) -> list[str]:
    """Break utterances at pauses, sometimes with a back-channel from the other side."""
    broken = []
    for line in lines:
        text, opened, words, pieces = "", [], 0, _PIECE.findall(line[2:])
        for place, piece in enumerate(pieces):
            ended = text.rstrip("}")[-1:] in (".", "?")
            if piece.isspace() and words >= 3 and len(pieces) - place > 5 and random.random() < (0.6 if ended else 0.1):
                broken.append(line[:2] + text + "}" * len(opened))
                if line[0] != "s" and random.random() < 0.25:
                    broken.append(f"{'a' if line[0] == 'c' else 'c'} {random.choice(_BACKCHANNELS)}")
                text, words = "".join(opened), 0
                continue
            opened = [*opened, piece] if piece[0] == "{" else opened[:-1] if piece == "}" else opened
            text, words = text + piece, words + piece.isspace()
        broken.append(line[:2] + text)
    return broken


def run_together(lines: list[str], random: Random) -> list[str]:
    """Join a speaker's consecutive utterances into long turns, and drop the back-channels between them."""
    joined: list[str] = []
    for line in lines:
        if len(line) < 9 and "{" not in line and random.random() < 0.7:
            continue
        if joined and joined[-1][0] == line[0]:
            joined[-1] += line[1:]
        else:
            joined.append(line)
    return joined


def lengthen(lines: list[str], random: Random) -> list[str]:
    """Add a menu, a security check and small talk before the matter, and holds and a sales pitch after."""
    marked = [place for place, line in enumerate(lines) if re.search(r"\{[RDOF] ", line)]
    if not marked:
        return lines
    turns = [place for place in range(1, len(lines)) if lines[place][0] == "a" and lines[place - 1][0] != "a"]
    early = [place for place in turns if place < marked[0]] or [0]
    later = [place for place in turns if place > marked[0] + 1] or [len(lines)]
    inserts = [(0, "menu")] * random.randint(0, 2) + [
        (random.choice(early), kind) for kind in ("chat", "security") if random.random() < 0.5
    ]
    inserts += [
        (random.choice(later), random.choice(["hold", "hold", "chat", "chat", "security", "aside", "aside"]))
        for _ in range(random.randint(1, 6))
    ]
    inserts += [(later[-1], "pitch")] * (random.random() < 0.4)
    for place, kind in sorted(inserts, reverse=True):
        lines = lines[:place] + random.choice(stock(kind)) + lines[place:]
    return lines


def swap_personal(lines: list[str], random: Random) -> list[str]:
    """Give everyone another name, and write some spoken numbers in digits."""
    given, family = _names()
    renamed: dict[str, str] = {}

    def name(found: re.Match[str]) -> str:
        words = found[1].split()
        for place, word in enumerate(words):
            if len(word.strip(".,-")) > 1 and word.isalpha():
                new = renamed.setdefault(word.lower(), random.choice(family if place else given))
                words[place] = new.title() if word[0].isupper() else new
        return "{name " + " ".join(words) + "}"

    def digits(found: re.Match[str]) -> str:
        text = re.sub(
            "|".join(rf"\b{word}\b" for word in (*_DIGIT_WORDS, "oh")),
            lambda _: str(random.randrange(10)),
            found[0],
            flags=re.I,
        )
        return re.sub(r"(?<=\d) (?=\d)", "", text)

    lines = [re.sub(r"\{name ([^{}]*)\}", name, line) for line in lines]
    if random.random() < 0.35:
        lines = [re.sub(r"\{(?:number|phone|secret|address) [^{}]*\}", digits, line) for line in lines]
    return lines


def roughen(lines: list[str], words: Sequence[str], random: Random) -> list[str]:
    """Apply a random mixture of the changes that recognisers make."""
    if random.random() < 0.3:
        lines = hesitate(lines, random)
    style = random.random()
    lines = fragment(lines, random) if style < 0.3 else run_together(lines, random) if style < 0.5 else lines
    noise = random.random()
    if noise < 0.36:
        return mishear(lines, words, random.uniform(0.08, 0.38), random)
    return strip_punctuation(lines) if noise < 0.6 else lines
