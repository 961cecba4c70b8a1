"""Limits on input. Each is far above real use, and docs/formats.md states them."""

from typing import Any

from callgist.schema.calls import Call
from callgist.errors import InputError

MEGABYTE = 1 << 20
LINE_BYTES = 64 * MEGABYTE
FILE_BYTES = 512 * MEGABYTE  # after decompression, for every format but JSON Lines, which streams
UTTERANCES = 500_000
NESTING = 50
TOO_DEEP = f"the JSON is nested more than {NESTING} levels deep, which is the limit."
LINE_TOO_LONG = f"this line is longer than the limit of {LINE_BYTES // MEGABYTE} MB. Write one call a line."


def check_file(size: int) -> None:
    """Refuse a file that is too big to read whole."""
    if size > FILE_BYTES:
        raise InputError(
            f"this file holds more than the limit of {FILE_BYTES // MEGABYTE} MB once decompressed. "
            "Split it, or use JSON Lines, which has no such limit."
        )


def check_call(call: Call, measure_text: bool) -> None:
    """Refuse a call that is too long, or whose metadata is nested too deeply."""
    if len(call.utterances) > UTTERANCES:
        raise InputError(f"a call has {len(call.utterances):,} utterances, and the limit is {UTTERANCES:,}.")
    if measure_text and sum(len(utterance.text) for utterance in call.utterances) > LINE_BYTES:
        raise InputError(f"a call is longer than the limit of {LINE_BYTES:,} characters.")
    level: list[Any] = list(call.metadata.values())
    for _ in range(NESTING):
        nested = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not (level := [item for items in nested for item in items]):
            return
    raise InputError(TOO_DEEP)
