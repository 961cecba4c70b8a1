"""Every option, with its one default. The command, the library and the service all take theirs from here."""

import os
import re
from dataclasses import dataclass, field, fields, replace
from ipaddress import ip_address
from typing import Any, Literal, get_args

from callgist.errors import UsageError
from callgist.schema.names import ROLES

Method = Literal["auto", "fast", "cshmm", "intent", "tf", "dd", "lead"]
Topology = Literal["concat", "ergodic"]
Emission = Literal["words", "mixture", "label"]


def settings_of(options: dict[str, Any], *kinds: Any) -> list[Any]:
    """Sort keyword arguments into kinds of settings. Each kind may also be given whole, as in `masking=Masking(…)`."""
    options = dict(options)

    def take(kind: Any) -> Any:
        whole = options.pop(kind.__name__.lower(), None)
        chosen = {f.name: options.pop(f.name) for f in fields(kind) if f.name in options and f.name != "masking"}
        chosen |= {"masking": take(Masking)} if kind is Summarizing else {}
        return replace(whole, **chosen) if whole else kind(**chosen)

    found = list(map(take, kinds))
    if options:
        raise TypeError(f"There is no option called {', '.join(map(repr, options))}.")
    return found


def _check_choice(name: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise UsageError(f"{name} is one of {', '.join(get_args(choices))}, not {value!r}.")


def _check_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise UsageError(f"{name} must be from {low:,} to {high:,}, not {value}.")


def _paths_as_text(settings: object, *names: str) -> None:
    for name in names:
        object.__setattr__(settings, name, getattr(settings, name) and os.fspath(getattr(settings, name)))


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user knows about the input. Columns map a field to a heading, and roles a label to a role."""

    columns: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    metadata: str | None = None  # a table to join by call id or file name
    marks: str | None = None  # a file of marks to join by content or call id
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None
    recognizer: str | None = None  # a speech model's name or folder
    vocabulary: str | None = None  # a file of words that the recogniser should expect

    def __post_init__(self) -> None:
        _check_choice("date order", self.date_order or "dmy", Literal["dmy", "mdy"])
        _paths_as_text(self, "metadata", "marks", "recognizer", "vocabulary")
        try:
            b"a".decode(self.encoding or "utf-8", "ignore")
        except LookupError as error:
            raise UsageError(f"{self.encoding!r} is not an encoding. Try utf-8, cp1252, utf-16 or cp932.") from error


@dataclass(frozen=True, kw_only=True)
class Masking:
    """Changes to what is masked. Patterns are regular expressions, optionally written KIND=PATTERN."""

    patterns: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    keep_fields: tuple[str, ...] = ()
    mask_fields: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        for _, pattern in self.kinds_and_patterns():
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(f"{pattern!r} is not a regular expression: {error.msg}.") from error

    def kinds_and_patterns(self) -> list[tuple[str, str]]:
        """Return each pattern with the kind that it masks as."""
        named = [re.fullmatch(r"([A-Z][A-Z_]*)=(.+)", pattern, re.DOTALL) for pattern in self.patterns]
        return [
            (found[1].lower(), found[2]) if found else ("masked", pattern)
            for found, pattern in zip(named, self.patterns, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class Summarizing:
    """How to summarise. With no budget, the method chooses the length."""

    method: Method = "auto"
    ratio: float | None = None
    max_lines: int | None = None
    max_chars: int | None = None
    redact: bool = True
    masking: Masking = Masking()
    rules: str | None = None  # a TOML file of checks
    codes: str | None = None  # a table of the centre's own codes
    customer: str | None = None  # the field of metadata that tells customers apart

    def __post_init__(self) -> None:
        _paths_as_text(self, "rules", "codes")
        _check_choice("method", self.method, Method)
        if sum(budget is not None for budget in (self.ratio, self.max_lines, self.max_chars)) > 1:
            raise UsageError("Give only one budget: a ratio, a number of lines or a number of characters.")
        if self.ratio is not None and not 0 < self.ratio <= 1:
            raise UsageError(f"The ratio is a share of the call, above 0 and at most 1, not {self.ratio}.")
        _check_range("The number of lines", self.max_lines, 1, 10**9)
        _check_range("The number of characters", self.max_chars, 1, 10**12)


@dataclass(frozen=True, kw_only=True)
class Training:
    """How to train. docs/papers.md shows how the defaults were chosen."""

    from_scratch: bool = False
    seed: int = 0
    topology: Topology = "concat"
    common_speakers: int = 1
    topics: int = 100
    emission: Emission = "words"
    speakers: tuple[str, ...] = ROLES  # roles or speaker labels that get HMM states of their own
    direct_moves: bool = False
    tune: bool = False
    phrases: bool = True
    phrase_threshold: float = 0.3
    phrase_support: int = 10
    paths: int = 20
    code_field: str | None = None  # the field of metadata that holds each call's code, in place of marks.category

    def __post_init__(self) -> None:
        _check_choice("topology", self.topology, Topology)
        _check_choice("emission", self.emission, Emission)
        fewest = int(self.topology == "concat")
        _check_range(f"With the {self.topology} topology, common speakers", self.common_speakers, fewest, 8)
        _check_range("The number of topics", self.topics, 2, 1000)
        _check_range("The number of speakers", len(self.speakers), 1, 16)
        _check_range("The seed", self.seed, 0, 2**31 - 1)
        _check_range("The number of paths", self.paths, 1, 200)
        _check_range("The phrase threshold", self.phrase_threshold, 0, 1)
        _check_range("The phrase support", self.phrase_support, 3, 10**6)


@dataclass(frozen=True, kw_only=True)
class Serving:
    """Where and how the service listens."""

    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = None
    max_megabytes: int = 32

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise UsageError(f"Serving on {self.host!r} would let anyone on the network in. Set CALLGIST_TOKEN first.")


def is_loopback(host: str) -> bool:
    """Whether an address can be reached from this machine alone."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


REPORT_TRANSCRIPTS = 10_000
RECOGNIZER = "small"
# Higashinaka et al.'s settings. Ikbal et al. give no threshold and no number of paths, so those two are ours.
PAPERS: dict[str, Any] = {
    "emission": "label",
    "topics": 100,
    "common_speakers": 3,
    "speakers": ("caller", "agent"),
    "phrase_threshold": 0.5,
    "paths": 10,
}
