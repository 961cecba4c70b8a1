"""Recognises the usual words for roles, such as "Customer 2" or "rep"."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from callgist.schema.names import ROLES, Role

_LETTERS = re.compile(r"[^\W\d_]+")


@cache
def usual_names() -> dict[str, Any]:
    """Return the usual words for roles and columns."""
    return tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))


@cache
def role_words() -> dict[str, Role]:
    """Return the role that each usual word stands for."""
    return {word: role for role in ROLES for word in usual_names()["roles"][role].split()}


def label_words(label: str) -> list[str]:
    """Return the runs of letters in a speaker's label, in lower case."""
    return _LETTERS.findall(label.casefold())


@lru_cache(maxsize=4096)
def role_of(label: str | None) -> Role | None:
    """Return the role that a label names, if it names one."""
    words = label_words(label or "")
    if words == ["ai"]:  # Among other words, it is more likely a name.
        return "agent"
    if whole := role_words().get("".join(words)):
        return whole
    found = [role_words()[word] for word in words if word in role_words()]
    # "Customer support agent" is an agent, and "support IVR" a system.
    return max(found, key=ROLES.index, default=None)


def is_anonymous(label: str) -> bool:
    """Whether a label only numbers a speaker, as "spk_0", "Speaker B" and "A" do."""
    words = [word for word in label_words(label) if word not in usual_names()["anonymous"]["words"].split()]
    return sum(map(len, words)) <= label.isascii() and sum(map(str.isdigit, label)) <= 4


def unspoken_roles(roles: Iterable[object]) -> set[str]:
    """Return a conversation's roles that mark prompts and tool results. With people alone, "system" is a menu."""
    names, given = (
        usual_names()["unspoken"],
        {role: "".join(label_words(role)) for role in roles if isinstance(role, str)},
    )
    with_model = not set(given.values()).isdisjoint(names["beside"].split())
    return {role for role, word in given.items() if word in names["roles"].split() and (with_model or word != "system")}
