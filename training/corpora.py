"""Loads the corpora, and the model-written calls that are kept as annotated text."""

import gzip
import re
from pathlib import Path

import msgspec

from callgist.calls import SECTIONS, Call, Marks, Span, Utterance

DATA = Path(__file__).with_name("data")
_ROLES = {"a": "agent", "c": "caller", "s": "system"}
_SECTIONS = dict(zip("RDOF", SECTIONS, strict=True))
_BRACE = re.compile(r"\{(\w+) |\}")


def load(corpora: Path, name: str) -> list[Call]:
    """Return a split, such as "spoken/train"."""
    with gzip.open(corpora / f"{name}.jsonl.gz") as lines:
        return msgspec.json.Decoder(Call).decode_lines(lines.read())


def annotated(call: Call) -> list[str]:
    """Write each utterance as its role's letter and its text, with marks in braces: "c {R I need a new card}"."""
    inserts: list[list[tuple[int, int, int, str]]] = [[] for _ in call.utterances]
    for name, tag in (*zip(SECTIONS, "RDOF", strict=True), ("personal", "")):
        marks = call.marked(name) or []
        for mark, (index, start, end) in zip(marks, call.spans(marks), strict=True):
            inner = int(not tag)
            inserts[index] += [(start, 1, inner, f"{{{tag or mark.kind} "), (end, 0, -inner, "}")]
    lines = []
    for utterance, own in zip(call.utterances, inserts, strict=True):
        text = utterance.text.replace("{", "(").replace("}", ")")
        for place, _, _, brace in sorted(own, reverse=True):
            text = text[:place] + brace + text[place:]
        lines.append(f"{utterance.role[0]} {text}")
    return lines


def parse(
    lines: list[str], id: str, domain: str | None = None, known: tuple[str, ...] = (*SECTIONS, "personal")
) -> Call:
    """Turn annotated lines into a call. `known` names the kinds of mark that they are complete for."""
    marks: dict[str, list] = {name: [] for name in (*SECTIONS, "personal")}
    utterances = []
    for index, line in enumerate(lines):
        text, opened, at = "", [], 2
        for brace in _BRACE.finditer(line, 2):
            text, at = text + line[at : brace.start()], brace.end()
            if brace[1]:
                opened.append((brace[1], len(text)))
            elif (mark := opened.pop())[1] < len(text):
                tag, span = mark[0], (mark[1], len(text))
                marks[_SECTIONS.get(tag, "personal")].append(Span(index, span, None if tag in _SECTIONS else tag))
        role = _ROLES[line[0]]
        utterances.append(Utterance(speaker=role, role=role, text=text + line[at:]))
    return Call(id=id, domain=domain, utterances=utterances, marks=Marks(**{name: marks[name] for name in known}))


def blocks(path: Path) -> list[tuple[str, list[str]]]:
    """Return each "# title" in an annotated file with its utterances, which " | " or a line break separates."""
    found = []
    for block in re.split(r"^# ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
        title, *rest = block.strip().split("\n")
        found.append((title, [part.strip() for line in rest for part in line.split(" | ") if part.strip()]))
    return found


def written_calls(path: Path) -> list[Call]:
    """Return the calls in an annotated file."""
    return [parse(lines, title) for title, lines in blocks(path)]
