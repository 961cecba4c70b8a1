"""Reads a centre's list of wrap-up codes, as saved from a spreadsheet."""

from itertools import islice

from callgist.errors import InputError
from callgist.io.columns import simplified
from callgist.io.reader import table_rows
from callgist.io.readers.tables import HEADER_ROWS, cell_text
from callgist.io.sources import contents

MOST_CODES, MOST_TEXTS = 2000, 20_000
_CODE = ("code", "wrapupcode", "wrapcode", "dispositioncode", "disposition", "category", "name")
_TEXT = ("description", "example", "meaning", "definition", "label")


def read_codes(path: str) -> dict[str, tuple[list[str], list[str]]]:
    """Return each code's descriptions and examples. A row with no code goes on with the code above it."""
    try:
        rows = iter(table_rows(contents(path), {"id": "code"}))
        for _, cells in islice(rows, HEADER_ROWS):
            headings = [simplified(cell) for cell in cells]
            if (at := next((headings.index(name) for name in _CODE if name in headings), -1)) >= 0:
                break
        else:
            raise InputError(
                "no header row has a column called code. Start the file with: code,description,example", line=1
            )
        codes: dict[str, tuple[list[str], list[str]]] = {}
        spellings, code = dict[str, str](), ""
        for line, cells in rows:
            texts = [cell_text(cell).strip() for cell in cells] + [""] * len(headings)
            code = spellings.setdefault(texts[at].casefold(), texts[at]) or code
            if any(texts) and not code:
                raise InputError("this row has no code.", line=line)
            said = [
                (heading, text)
                for heading, text in zip(headings, texts, strict=False)
                if text and heading.startswith(_TEXT)
            ]
            descriptions, examples = codes.setdefault(code, ([], [])) if code else ([], [])
            descriptions += [
                text for heading, text in said if not heading.startswith("example") and text not in descriptions
            ]
            examples += [
                part
                for heading, text in said
                if heading.startswith("example")
                for part in text.splitlines()
                if part.strip()
            ]
        if (
            not 0 < len(codes) <= MOST_CODES
            or sum(len(texts) for pair in codes.values() for texts in pair) > MOST_TEXTS
        ):
            raise InputError(
                f"list from 1 to {MOST_CODES:,} codes, with up to {MOST_TEXTS:,} descriptions and examples."
            )
    except InputError as error:
        raise InputError(error.cause, path, error.line) from error
    return codes
