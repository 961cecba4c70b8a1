"""Gathers what the report shows, and writes it into one HTML file."""

import base64
import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import msgspec
import numpy as np

from callgist.arrays import Floats, sigmoid
from callgist.schema.calls import Call, in_batches
from callgist.schema.names import SECTIONS
from callgist.model.model import Model
from callgist.pipeline import Analysis, analyse
from callgist.reasons.grouping import Grouper
from callgist.reasons.requests import Request, requests_of
from callgist.settings import Summarizing
from callgist.components.scorers.targets import REASON

_FOLDER = Path(__file__).parent
_CHUNK = 50  # transcripts that the page parses at a time
_MOST_FILTERS, _MOST_VALUES = 8, 200


class _Seen(NamedTuple):
    request: Request
    transcript: bytes


def _levels(values: Floats) -> list[int]:
    return np.round(99 * values).astype(int).tolist()


def _read(analysis: Analysis, settings: Summarizing) -> list[_Seen]:
    """Return each call's request, and its transcript as rows of role, speaker, time, two levels and pieces of text."""
    batch = analysis.batch
    choice, masker = analysis.choice_and_masker(settings)
    show = masker.text if masker else lambda start, end: batch.text[start:end]
    chance = np.zeros(len(batch.role))
    np.maximum.at(chance, analysis.lines.utterance, sigmoid(analysis.logits[:, REASON]))
    reason, particular = _levels(chance), _levels(analysis.domains.uncommon)
    parts: dict[int, list[list[int]]] = {}
    for utterance, *part in choice.parts.tolist():
        parts.setdefault(utterance, []).append(part)
    characters, roles, seen = batch.characters.tolist(), batch.role.tolist(), []
    for number, request in enumerate(requests_of(analysis, choice, masker)):
        rows = []
        for utterance, said in enumerate(batch.calls[number].utterances, batch.offsets[number]):
            pieces: list[Any] = []
            at = characters[utterance]
            for start, end, section in parts.get(utterance, ()):
                pieces += [show(at, start), [SECTIONS[section], show(start, end)]]
                at = end
            pieces.append(show(at, characters[utterance + 1] - 1))
            speaker = masker.speaker(number, said.speaker) if masker else said.speaker
            rows.append([roles[utterance], speaker, said.start, reason[utterance], particular[utterance], pieces])
        seen.append(_Seen(request, msgspec.json.encode(rows)))
    return seen


def _data_block(name: str, data: bytes) -> str:
    # With no "<" in it, nothing that was said can end the element.
    text = data.decode().replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def _facts(request: Request) -> dict[str, str]:
    summary = request.summary
    scalars = {key: value for key, value in summary.metadata.items() if isinstance(value, str | int | float)}
    return {key: str(value) for key, value in ({"domain": summary.domain} | scalars).items() if value not in (None, "")}


def build_page(
    calls: Iterable[Call], model: Model, settings: Summarizing, grouper: Grouper, transcripts: int, notes: set[str]
) -> str:
    """Return the page. Every call is counted; past `transcripts` calls, only a sample can be listed and opened."""
    requests: list[Request] = []
    sample: list[tuple[bytes, int, bytes]] = []
    for batch in in_batches(calls):
        for request, transcript in analyse(batch, model, lambda analysis: _read(analysis, settings), notes):
            heapq.heappush(
                sample,
                (hashlib.blake2b(str(request.summary.id).encode(), digest_size=8).digest(), len(requests), transcript),
            )
            requests.append(request)
            if len(sample) > transcripts:
                dropped = requests[heapq.heappop(sample)[1]].summary
                dropped.summary, dropped.reason_ranking = [], []
    kept = dict(sorted((place, transcript) for _, place, transcript in sample))
    if len(kept) < len(requests):
        notes.add(
            f"The report counts all {len(requests):,} calls, and holds transcripts for a sample of {len(kept):,}."
        )
    grouping = grouper.group(requests)
    values: dict[str, Counter[str]] = {}
    for request in requests:
        for key, value in _facts(request).items():
            if len(counts := values.setdefault(key, Counter())) <= _MOST_VALUES:
                counts[value] += 1
    filters = {
        key: sorted(counts)
        for key, counts in values.items()
        if 2 <= len(counts) <= _MOST_VALUES and max(counts.values()) > 1
    }
    filters = dict(list(filters.items())[:_MOST_FILTERS])
    rows, slots = [], {place: slot for slot, place in enumerate(kept)}
    for place, (request, group) in enumerate(zip(requests, grouping.assignments, strict=True)):
        summary, facts = request.summary, _facts(request)
        row: dict[str, Any] = {
            "group": group.group,
            "date": (summary.started_at or "")[:10],
            "duration": summary.duration,
            "resolved": request.resolved,
        }
        row["facts"] = facts if place in slots else {key: facts[key] for key in filters if key in facts}
        if place in slots:
            lines = [[line.section, line.index, line.text] for line in summary.summary]
            confidence = summary.reason.confidence if summary.reason else None
            row |= {
                "id": summary.id,
                "source": summary.source,
                "confidence": confidence,
                "lines": lines,
                "slot": slots[place],
            }
        rows.append(row)
    key = hashlib.sha256(
        msgspec.json.encode([(request.summary.id, request.summary.utterances) for request in requests])
    ).hexdigest()[:16]
    groups = [{"group": group.group, "label": group.label} for group in grouping.groups]
    index = {
        "key": key,
        "masked": settings.redact,
        "chunk": _CHUNK,
        "groups": groups,
        "filters": filters,
        "calls": rows,
    }
    texts = list(kept.values())
    blocks = [_data_block("index", msgspec.json.encode(index))]
    blocks += [
        _data_block(f"chunk-{at // _CHUNK}", b"[%b]" % b",".join(texts[at : at + _CHUNK]))
        for at in range(0, len(texts), _CHUNK)
    ]
    script = "\n".join((_FOLDER / f"{name}.js").read_text("utf-8") for name in ("common", "overview", "marks", "calls"))
    return Template((_FOLDER / "page.html").read_text("utf-8")).substitute(
        style=(_FOLDER / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data="\n".join(blocks),
    )
