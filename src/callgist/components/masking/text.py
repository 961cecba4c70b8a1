"""Writes a batch's text with its masks in place."""

from bisect import bisect_right
from collections.abc import Iterator

from callgist.annotated import Annotated
from callgist.components.masking.shapes import is_card, looks_like_phone, placeholder


def masks_within(annotated: Annotated, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and kind of each mask that touches some characters."""
    if masks := annotated.masks:
        for place in range(bisect_right(masks.ends, start), len(masks.ends)):
            if masks.starts[place] >= end:
                return
            yield masks.starts[place], masks.ends[place], masks.kinds[place]


def masked_text(annotated: Annotated, start: int, end: int) -> str:
    """Return part of the batch's text, masked unless the batch has no masks."""
    text, parts = annotated.batch.text, []
    for first, stop, kind in masks_within(annotated, start, end):
        if first > start and (text[first - 1] in "+@" or text[first - 1] == "(" and ")" in text[first:stop]):
            first -= 1
        if (
            kind == "number"
            and 9 < stop - first < 22
            and looks_like_phone(text[first:stop])
            and not is_card(text[first:stop])
        ):
            kind = "phone"
        parts += [text[start:first], placeholder(kind)]
        start = stop
    return "".join(parts) + text[start:end]
