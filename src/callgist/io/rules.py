"""Reads a rules file: phrases that someone must, or must not, say."""

import re
import tomllib
from difflib import get_close_matches
from typing import Any, NamedTuple

from callgist.errors import InputError
from callgist.io.reader import decode
from callgist.io.sources import contents
from callgist.io.speakers import role_of
from callgist.schema.names import Role

MOST_PHRASES, LONGEST_PHRASE = 2000, 100  # in a file; words
_KEYS = ("name", "say", "never", "who", "within_seconds")


class Rule(NamedTuple):
    name: str
    phrases: tuple[str, ...]  # any one of them is a match
    required: bool
    who: Role | None
    within_seconds: float | None


class _Mistake(Exception):
    """A cause, and the key whose line it is on."""


def read_rules(path: str) -> tuple[Rule, ...]:
    """Return the file's rules, or refuse it with the line and the fix."""
    try:
        text = decode(contents(path))
        document = tomllib.loads(text)
    except InputError as error:
        raise error.at(path) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        cause = f'this is not valid TOML ({error}). Put phrases in straight quotes, as in say = ["calls are recorded"].'
        raise InputError(cause, path, int(line[1]) if line else text.count("\n")) from error
    if set(document) != {"check"} or not isinstance(document["check"], list):
        raise InputError("start each rule with the line [[check]].", path, _line(text, 0, r"\[(?!\[check\]\])|\w"))
    rules: list[Rule] = []
    for number, entry in enumerate(document["check"], 1):
        try:
            rules.append(_rule(entry, rules))
        except _Mistake as error:
            raise InputError(error.args[0], path, _line(text, number, rf"{re.escape(error.args[1])}\s*=")) from error
    return tuple(rules)


def _line(text: str, number: int, pattern: str) -> int:
    """Return the first line of the numbered check that starts so, or else the check's own."""
    lines = text.splitlines()
    heads = [0, *(place for place, line in enumerate(lines) if re.match(r"\s*\[\[\s*check", line)), len(lines)]
    first, stop = heads[min(number, len(heads) - 2)], heads[number + 1] if 0 < number < len(heads) - 1 else len(lines)
    return 1 + next((place for place in range(first, stop) if re.match(pattern, lines[place].lstrip())), first)


def _rule(entry: Any, before: list[Rule]) -> Rule:
    entry = {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    for key in entry.keys() - set(_KEYS):
        meant = get_close_matches(key, _KEYS, 1, 0.5)
        raise _Mistake(
            f"a check has no key {key!r}. " + (f"Write {meant[0]}." if meant else f"It has {', '.join(_KEYS)}."), key
        )
    name, who, seconds = entry.get("name"), entry.get("who"), entry.get("within_seconds")
    if not isinstance(name, str) or not name.strip() or name.lower() in (rule.name.lower() for rule in before):
        raise _Mistake('give each check a name of its own, as in name = "recording_notice".', "name")
    if ("say" in entry) == ("never" in entry):
        raise _Mistake(f"give {name} one of say = [...] and never = [...].", "never")
    if who is not None and role_of(str(who)) is None:
        raise _Mistake('who is "agent", "caller" or "system". Leave it out for anyone.', "who")
    if seconds is not None and (type(seconds) not in (int, float) or not seconds > 0):
        raise _Mistake(
            "within_seconds is a number above 0, with no quotes, as in within_seconds = 60.", "within_seconds"
        )
    key = "say" if "say" in entry else "never"
    room = MOST_PHRASES - sum(len(rule.phrases) for rule in before)
    return Rule(name, _phrases(entry[key], key, room), key == "say", role_of(who), seconds)


def _phrases(value: Any, key: str, room: int) -> tuple[str, ...]:
    phrases = value if isinstance(value, list) else [value]
    if not phrases or not all(isinstance(phrase, str) and re.search(r"[^\W_]", phrase) for phrase in phrases):
        raise _Mistake(f'{key} lists phrases that hold words, as in {key} = ["calls are recorded"].', key)
    if len(phrases) > room or any(len(re.findall(r"\w+", phrase)) > LONGEST_PHRASE for phrase in phrases):
        raise _Mistake(
            f"a file may hold {MOST_PHRASES:,} phrases of up to {LONGEST_PHRASE} words. Split this check.", key
        )
    return tuple(phrases)
