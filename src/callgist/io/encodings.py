"""Turns a file's bytes into text."""

import io
import re
from typing import IO

from callgist.errors import InputError, NotATranscript

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "cp932"]
# Nearly any bytes are valid Windows-1252. This is how UTF-8, and scripts that it cannot hold, look in it.
_GARBLED = re.compile(r"â€|[ÂÃ][\xa0-\xbf]|[\xa1-\xff]{5}")
_UNTOLD = "the encoding of this file cannot be told: it may be damaged, or mix two. Name it, as in --encoding utf-8."


def opened_as_text(data: bytes, encoding: str | None) -> IO[str]:
    """Return a file's text as a stream. In an encoding that the user names, a wrong byte becomes U+FFFD."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if encoding == "utf-8" else encoding, "replace", newline="")


def encoding_of(data: bytes) -> str:
    """Return the encoding of a file, or refuse it if that cannot be told."""
    if data.isascii() and b"\0" not in data[:8]:
        return "utf-8"
    import chardet

    if (found := chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]) is None:
        raise NotATranscript("this is not text.")
    if "1252" in found and _GARBLED.search(data.decode(found, "replace")):
        raise InputError(_UNTOLD)
    return found


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return a file's text."""
    return opened_as_text(data, encoding or encoding_of(data)).read()
