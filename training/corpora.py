"""Loads the corpora, and the model-written calls that are kept as annotated text."""

import gzip
import re
from pathlib import Path

import msgspec

from callgist.schema.calls import Call, Marks, Span, Utterance
from callgist.schema.names import FLAGS, SECTIONS

DATA = Path(__file__).with_name("data")
MARKED = (*SECTIONS, "personal")
_ROLES = {"a": "agent", "c": "caller", "s": "system"}
_SECTIONS = dict(zip("RDOF", SECTIONS, strict=True))
_BRACE = re.compile(r"\{(\w+) |\}")


def load(corpora: Path, name: str) -> list[Call]:
    """Return a split, such as "star/train". Our own corpora are in this repository."""
    ours = DATA / "corpora" / f"{name}.jsonl.gz"
    with gzip.open(ours if ours.exists() else corpora / f"{name}.jsonl.gz") as lines:
        return msgspec.json.Decoder(Call).decode_lines(lines.read())


def parse(lines: list[str], id: str, domain: str | None = None, known: tuple[str, ...] = MARKED) -> Call:
    """Turn annotated lines, such as "c {R I need a new card}", into a call.

    A brace opens with a flag, a kind of personal data, or the initials of one or more sections. `known` names the
    kinds of mark that the lines are complete for.
    """
    found: dict[str, list[Span]] = {name: [] for name in (*MARKED, *FLAGS)}
    utterances = []
    for index, line in enumerate(lines):
        text, opened, at = "", [], 2
        for brace in _BRACE.finditer(line, 2):
            text, at = text + line[at : brace.start()], brace.end()
            if brace[1]:
                opened.append((brace[1], len(text)))
                continue
            tag, start = opened.pop()
            for name in map(_SECTIONS.get, tag) if tag.isupper() else [tag if tag in FLAGS else "personal"]:
                found[name].append(Span(index, (start, len(text)), tag if name == "personal" else None))
        role = _ROLES[line[0]]
        utterances.append(Utterance(speaker=role, role=role, text=text + line[at:]))
    marks = {name: {flag: found[flag] for flag in FLAGS} if name == "flags" else found[name] for name in known}
    return Call(id=id, domain=domain, utterances=utterances, marks=Marks(**marks))


def titled_lines(path: Path) -> list[tuple[str, list[str]]]:
    """Return each "# title" in an annotated file, with the lines under it."""
    parts = re.split(r"^# ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]
    return [(title, list(filter(None, rest))) for title, *rest in (part.strip().split("\n") for part in parts)]


def blocks(path: Path) -> list[tuple[str, list[str]]]:
    """Return each title with its utterances, which " | " or a line break separates."""
    return [(title, [part.strip() for part in " | ".join(lines).split(" | ")]) for title, lines in titled_lines(path)]


def written_calls(path: Path) -> list[Call]:
    """Return the calls in an annotated file."""
    return [parse(lines, title) for title, lines in blocks(path)]
