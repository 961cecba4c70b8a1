"""Runs the call network. Each window and each call runs alone, so that no result depends on its batch."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from callgist.annotated import NetworkReading
from callgist.arrays import Floats, owners, softmax
from callgist.network.inputs import Inputs, framed_hints, inputs_of, windows
from callgist.network.pieces import FOLDER, piece_table
from callgist.schema.names import FLAGS, ROLES, SECTIONS, STATUSES
from callgist.text.pack import Batch, Lines

LINE_STATE, CALL_STATE = 256 + 384, 1024  # the reader's state and the mean of the encoder's; the reader's gist
_MOST_LINES = 4000  # A longer call is read in stretches, to keep memory flat. Its status is the last one's.
_OUTPUTS = ["sections", "roles", "flags", "kinds", "status", "lines", "call"]


def open_session(path: Path, threads: int = 1) -> Any:
    """Load an ONNX model for the CPU."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def packaged(name: str) -> Any:
    """Load one of the package's networks, once."""
    return open_session(FOLDER / f"{name}.onnx")


@cache
def checksum_of(*names: str) -> str:
    """Identify some of the packaged networks. What is fitted on them records this, and refuses to run on others."""
    return hashlib.sha256(b"".join((FOLDER / f"{name}.onnx").read_bytes() for name in names)).hexdigest()[:16]


def network_checksum() -> str:
    """Identify the call network."""
    return checksum_of("encoder", "reader")


def in_threads(work: Callable[[Any], None], tasks: Sequence[Any], threads: int) -> None:
    """Do some tasks, on as many threads as are of use."""
    if threads > 1 and len(tasks) > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, tasks))
    else:
        list(map(work, tasks))


def read_with_network(batch: Batch, lines: Lines, threads: int = 1, keep_states: bool = False) -> NetworkReading:
    """Read every line of an English batch."""
    inputs, calls = inputs_of(batch, lines), len(batch.calls)

    def zeros(*shape: int) -> Floats:
        return np.zeros(shape, np.float32)

    by_piece = NetworkReading(
        zeros(len(lines.role), len(SECTIONS)), zeros(len(lines.role), len(ROLES)), zeros(len(lines.role), len(FLAGS)),
        zeros(len(inputs.pieces)), np.zeros(len(inputs.pieces), np.int8), zeros(calls, len(STATUSES)),
        zeros(len(lines.role) * keep_states, LINE_STATE), zeros(calls, CALL_STATE),
    )  # fmt: skip
    by_piece.status[:, STATUSES.index("none")] = 9  # A call with no words is never read.
    read = partial(_read_call, inputs, lines, by_piece, packaged("encoder"), packaged("reader"))
    in_threads(read, range(calls), threads)
    return by_piece._replace(personal=by_piece.personal[inputs.piece_of], kinds=by_piece.kinds[inputs.piece_of])


def _read_call(inputs: Inputs, lines: Lines, out: NetworkReading, encoder: Any, reader: Any, call: int) -> None:
    first, stop = lines.offsets[call : call + 2]
    for start, end in pairwise(np.linspace(first, stop, 1 - (first - stop) // _MOST_LINES).astype(int)):
        rows, bounds = slice(start, end), inputs.lines[start : end + 1]
        pooled, words = _encode(inputs, bounds, encoder)
        feed = {"pooled": pooled, "facts": inputs.facts[rows], "words": words, "line_of": owners(bounds - bounds[0])}
        out.sections[rows], out.roles[rows], out.flags[rows], kinds, status, states, gist = reader.run(_OUTPUTS, feed)
        out.personal[bounds[0] : bounds[-1]] = 1 - softmax(kinds)[:, 0]
        out.kinds[bounds[0] : bounds[-1]] = 1 + kinds[:, 1:].argmax(axis=1)
        out.status[call], out.call_states[call] = status[0], gist[0]
        if len(out.line_states):
            out.line_states[rows] = np.hstack((states, pooled[:, : pooled.shape[1] // 2]))


def _encode(inputs: Inputs, bounds: np.ndarray, encoder: Any) -> tuple[Floats, Floats]:
    """Return the mean and the maximum of each line's states, side by side, and each piece's smaller state."""
    pooled, words = [], []
    for rows in windows(bounds):
        starts, part = bounds[rows] - bounds[rows.start], slice(bounds[rows.start], bounds[rows.stop])
        feed = {
            "vectors": piece_table().embed(inputs.pieces[part])[None],
            "hints": framed_hints(inputs.hints[part])[None],
        }
        states, smaller = (output[0, 1:-1] for output in encoder.run(None, feed))
        lines = np.split(states, starts[1:])
        pooled += [np.concatenate((line.sum(axis=0) / len(line), line.max(axis=0))) for line in lines]
        words.append(smaller)
    return np.array(pooled), np.concatenate(words)
