"""Draws one wording from annotated lines that offer many.

`<a/b>` is a choice, `@kind` any block of that title, and `$slot` a value that holds for the whole call.
"""

import importlib
import re
import string
import tomllib
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

from training.corpora import DATA, titled_lines

_LOCALES = ("en", "en_US", "en_GB", "en_IE", "en_IN", "en_NZ", "en_NG", "es_MX", "fr_FR", "de_DE", "it_IT", "pl_PL")
_CHOICE, _BLOCK, _SLOT = re.compile(r"<([^<>]*)>"), re.compile(r"@([a-z_]+)"), re.compile(r"\$([a-z_]+)(\d?)")
_LITERAL = str.maketrans("÷＠", "/@")  # how a template writes the signs that it gives a meaning to
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@cache
def names(kind: str) -> list[str]:
    """Return Faker's "first_names" or "last_names", in lower case."""
    providers = (importlib.import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES)
    listed = (name for provider in providers for name in getattr(provider, kind))
    return sorted({name.lower() for name in listed if re.fullmatch("[A-Za-z]+", name)})


@cache
def _towns() -> list[str]:
    """Return the cities that Faker lists for its land coordinates."""
    places = importlib.import_module("faker.providers.geo").Provider.land_coords
    return sorted({place[2] for place in places if place[2].isascii()})


@cache
def stock_blocks() -> dict[str, list[str]]:
    """Return the exchanges that may stand in any call, by kind."""
    found: dict[str, list[str]] = {}
    for path in (DATA / "routine.txt", *sorted((DATA / "phases").glob("*.txt"))):
        for title, lines in titled_lines(path):
            found.setdefault(title, []).extend(
                [" | ".join(lines).replace("@", "＠")] if path.stem == "routine" else lines
            )
    return found


@cache
def _slots() -> dict[str, Any]:
    return tomllib.loads((DATA / "slots.toml").read_text("utf-8"))


def _digits(count: int, random: Random) -> str:
    """Return a number as it might be transcribed."""
    digits = "".join(random.choices(string.digits, k=count))
    size, sign = random.choice(((count, ""), (count, ""), (1, " "), (3, " "), (4, " "), (3, "-"), (2, " "), (0, "")))
    if not size:
        return " ".join(_DIGITS[int(digit)].replace("zero", random.choice(("zero", "oh"))) for digit in digits)
    return sign.join(digits[at : at + size] for at in range(0, count, size))


def _spelled(word: str, random: Random) -> str:
    alphabet = {name[0]: name for name in _slots()["alphabet"].split("/")}
    styles = ("{0}", "{0}", "{0}", "{1}", random.choice(("{0} as in {1}", "{0} for {1}")))
    usual, sign = random.choice(styles[:4]), random.choice((" ", " ", ", ", "-"))
    said = [(styles[4] if random.random() < 0.1 else usual).format(c, alphabet[c]) for c in word.upper()[:9]]
    return sign.join(said)


class Wording:
    """One call's choices. Its trade supplies the slots that say what it is about."""

    def __init__(self, random: Random) -> None:
        self._random, self._drawn = random, {}
        self._trade = random.choice(_slots()["trade"])
        self._makers: dict[str, Callable[[], str]] = {
            "first": lambda: random.choice(names("first_names")).title(),
            "last": lambda: random.choice(names("last_names")).title(),
            "town": lambda: random.choice(_towns()) if random.random() < 0.6 else self._choose(_slots()["town"]),
            "spelled": lambda: _spelled(self._value("last", ""), random),
            "spelled_first": lambda: _spelled(self._value("first", ""), random),
            "login": lambda: (
                self._value("first", "")[: random.choice((1, 9))].lower() + self._value("last", "").lower()
            ),
            "letters": lambda: "".join(random.choices(string.ascii_uppercase, k=random.randint(1, 3))),
            "two": lambda: str(random.randint(10, 99)),
            "hundreds": lambda: str(random.randint(100, 999)),
            "year": lambda: str(random.randint(1938, 2004)),
            **{name: lambda n=count: _digits(n, random) for name, count in _slots()["digits"].items()},
        }

    def _choose(self, options: str) -> str:
        return self._random.choice(self._resolve(options).split("/"))

    def _resolve(self, text: str) -> str:
        count = 1
        while count:
            text, count = _CHOICE.subn(lambda found: self._random.choice(found[1].split("/")), text)
        return text

    def _value(self, name: str, number: str) -> str:
        if (name, number) not in self._drawn:
            made = self._makers[name]() if name in self._makers else self._choose((_slots() | self._trade)[name])
            # The parts of $when2 are $day2 and $time2.
            made = _SLOT.sub(lambda found: f"${found[1]}{found[2] or number}", made)
            self._drawn[name, number] = self.text(made)
        return self._drawn[name, number]

    def text(self, template: str) -> str:
        """Return a template with every choice made."""
        text = _BLOCK.sub(
            lambda found: self.text(self._random.choice(stock_blocks()[found[1]])), self._resolve(template)
        )
        return _SLOT.sub(lambda found: self._value(found[1], found[2]), text)


def expand(template: str, random: Random) -> list[str]:
    """Return the annotated lines of one wording, each opening with a capital."""
    text = re.sub(r"\s+", " ", Wording(random).text(template)).translate(_LITERAL)
    text = re.sub(r"(?<=[.?] )((?:\{\w+ )*)([a-z])", lambda found: found[1] + found[2].upper(), text)
    lines = [re.sub(r" (?=[,.?}])", "", line.strip()) for line in text.split("|")]
    return [re.sub(r"^(. (?:\{\w+ )*)(\w)", lambda m: m[1] + m[2].upper(), line) for line in lines if len(line) > 2]
