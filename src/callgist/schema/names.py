"""The names of roles, sections, statuses, flags and kinds of personal data. Arrays number them in these orders."""

from typing import Literal, get_args

Role = Literal["caller", "agent", "system"]
Section = Literal["reason", "detail", "outcome", "follow_up"]
Status = Literal["resolved", "pending", "transferred", "unresolved", "cut", "none"]
Flag = Literal["upset", "repeat", "manager", "legal", "leaving"]

ROLES: tuple[Role, ...] = get_args(Role)
SECTIONS: tuple[Section, ...] = get_args(Section)
STATUSES: tuple[Status, ...] = get_args(Status)
FLAGS: tuple[Flag, ...] = get_args(Flag)
KINDS = ("name", "number", "secret", "phone", "email", "address", "birth_date")

REASON, DETAIL, OUTCOME, FOLLOW_UP = range(len(SECTIONS))
PICKED = len(SECTIONS)  # A scorer also says whether a person would pick the line for a summary.
SCORED = PICKED + 1


def title_of(name: str) -> str:
    """Return a section's or a flag's heading."""
    return name.replace("_", "-").capitalize()
