"""Writes the report's data, style and scripts into one HTML file."""

import base64
import hashlib
import heapq
from collections.abc import Callable, Iterable
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from callgist.io.flat import as_text
from callgist.page.gathering import Gathered, Transcript
from callgist.reasons.grouping import Grouper
from callgist.schema.names import FLAGS, SECTIONS, STATUSES
from callgist.schema.summaries import SURE, Summary, flattened

FOLDER = Path(__file__).parent
SCRIPTS = ("common", "state", "tables", "trends", "overview", "search", "marks", "call", "list", "main")
_CHUNK = 100  # transcripts that the page parses at a time


def _data_block(name: str, data: bytes) -> str:
    # With no "<" in it, nothing that was said can end the element.
    text = data.decode().replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def _counted(summary: Summary) -> dict[str, Any]:
    """Return what the overview needs of every call."""
    fields = {"domain": summary.domain} | flattened(summary.metadata)
    return {
        "date": (summary.started_at or "")[:10],
        "duration": summary.duration,
        "silence": summary.measures and summary.measures.silence,
        "status": summary.status,
        "flags": None if summary.flags is None else [flag.name for flag in summary.flags],
        "checks": {check.name: check.passed for check in summary.checks or ()},
        "code": summary.code,
        "facts": {
            name: as_text(value)
            for name, value in fields.items()
            if isinstance(value, str | int | float) and value != ""
        },
    }


def _listed(call: Gathered) -> dict[str, Any]:
    """Return what the list needs of a call that can be opened."""
    summary = call.summary
    quotes: list[Any] = [[flag.name, flag.index, flag.text] for flag in summary.flags or ()]
    quotes += [[check.name, check.index, check.text] for check in summary.checks or () if check.passed is False]
    return {
        "id": summary.id or "call",
        "source": summary.source,
        "content": call.transcript and call.transcript.content,
        "sure": [summary.reason and summary.reason.confidence, summary.outcome_confidence, summary.status_confidence],
        "lines": [[line.section, line.index, line.text] for line in summary.summary],
        "quotes": quotes,
    }


def page_script() -> str:
    """Return the scripts as the one that the page runs."""
    return "\n".join((FOLDER / f"{name}.js").read_text("utf-8") for name in SCRIPTS)


def build_page(
    calls: Iterable[Gathered], grouper: Grouper, transcripts: int, masked: bool, tell: Callable[[str], None]
) -> str:
    """Return the page. Every call is counted; past `transcripts` calls, only a sample can be listed and opened."""
    rows, asked, read_as = [], [], []
    sample: list[tuple[bytes, int, Gathered]] = []
    for place, call in enumerate(calls):
        rows.append(_counted(call.summary))
        asked.append(call.asked)
        read_as.append(call.read_as)
        heapq.heappush(sample, (hashlib.blake2b(str(call.summary.id).encode(), digest_size=8).digest(), place, call))
        if len(sample) > transcripts:
            heapq.heappop(sample)
    if len(sample) < len(rows):
        tell(f"The report counts all {len(rows):,} calls, and lists a sample of {len(sample):,}.")
    grouping, kept = grouper.group(asked), sorted((place, call) for _, place, call in sample)
    for row, assignment in zip(rows, grouping.assignments, strict=True):
        row["group"] = str(assignment.group or ("none" if assignment.reason is None else "other"))
    for place, call in kept:
        rows[place] |= _listed(call)
    index = {
        "oldStore": hashlib.sha256(msgspec.json.encode(read_as)).hexdigest()[:16],
        "masked": masked, "chunk": _CHUNK, "sure": SURE, "sections": SECTIONS, "statuses": STATUSES, "flags": FLAGS,
        "groups": grouping.groups, "calls": rows,
    }  # fmt: skip
    return _page(index, [call.transcript or Transcript("", "", b"[]") for _, call in kept])


def _page(index: dict[str, Any], transcripts: list[Transcript]) -> str:
    blocks, script = [_data_block("index", msgspec.json.encode(index))], page_script()
    for number, at in enumerate(range(0, len(transcripts), _CHUNK)):
        some = transcripts[at : at + _CHUNK]
        blocks.append(_data_block(f"texts-{number}", msgspec.json.encode([transcript.text for transcript in some])))
        blocks.append(_data_block(f"rows-{number}", b"[%b]" % b",".join(transcript.rows for transcript in some)))
    return Template((FOLDER / "page.html").read_text("utf-8")).substitute(
        style=(FOLDER / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data="\n".join(blocks),
    )
