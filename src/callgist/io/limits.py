"""Limits on input. Each is far above real use, and docs/formats.md states them."""

from typing import Any

from callgist.errors import InputError
from callgist.schema.calls import Call

MEGABYTE = 1 << 20
LINE_BYTES = 64 * MEGABYTE
FILE_BYTES = 512 * MEGABYTE  # after decompression, for every format but JSON Lines, which streams
WHOLE_BYTES = 128 * MEGABYTE  # of one JSON value or text, which takes many times its size once it is decoded
UTTERANCES, CHARACTERS = 500_000, 16_000_000  # in one call
NESTING = 50
TOO_DEEP = f"the JSON is nested more than {NESTING} levels deep, which is the limit."
LINE_TOO_LONG = f"this line is longer than the limit of {LINE_BYTES // MEGABYTE} MB. Write one call a line."


def check_whole(size: int) -> None:
    """Refuse a file that is too big to decode in one piece."""
    check_file(size, WHOLE_BYTES)


def check_file(size: int, limit: int = FILE_BYTES) -> None:
    """Refuse a file that is too big to read whole."""
    if size > limit:
        raise InputError(
            f"this file holds more than the limit of {limit // MEGABYTE} MB once decompressed. "
            "Split it, or use JSON Lines, which has no such limit."
        )


def check_call(call: Call) -> None:
    """Refuse a call that is too long, or whose metadata is nested too deeply."""
    if len(call.utterances) > UTTERANCES:
        raise InputError(f"a call has {len(call.utterances):,} utterances, and the limit is {UTTERANCES:,}.")
    if sum([len(utterance.text) for utterance in call.utterances]) > CHARACTERS:
        raise InputError(f"a call is longer than the limit of {CHARACTERS:,} characters.")
    level: list[Any] = list(call.metadata.values())
    for _ in range(NESTING):
        nested = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not (level := [item for items in nested for item in items]):
            return
    raise InputError(TOO_DEEP)
