"""Finds personal data by its shape alone, in values that are not speech: metadata, ids, file names and URLs."""

import re
from functools import lru_cache
from urllib.parse import unquote

_CARD = re.compile(r"(?<![\w-])\d(?:[ -]?\d){12,18}(?![\w-])")
_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[^\W_][\w-]{0,62}?(?:\.[^\W\d_]{2,63}?){1,4}?(?=$|[^\w.]|_|\.(?:te?xt|json|csv|vtt|srt|wav|mp3|docx)|\.\W|\.$)"
)
_NATIONAL_ID = re.compile(
    r"\b(?:\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|[A-Z]{2}\d\d[A-Z]{4}\d{10,22}|(?:\d{1,3}\.){3}\d{1,3})\b"
)
_QUERY = re.compile(r"(https?://[^\s?#]*)[?#]\S*|(\w://[^\s?]*)\?\S*=\S*")
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]*:[^/@\s]*@")
_PHONE = re.compile(
    r"""(?P<other>[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=\d*[a-f])[\da-f]{16,}|(?<!\d)(?:19|20)\d\d-\d\d-\d\d)
    | (?<!\d)(?: \+\d(?:[ ().-]{0,2}\d){7,11}?(?![ .-]?\d{1,4}(?!\d))(?!\d) | \+\d(?:[ ().-]{0,2}\d){7,14}(?!\d)
      | (?:1[ .-])?(?:\(\d{3}\)[ ]?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)
      | 0\d{1,4}[ -]\d{3,4}[ -]?\d{3,4}(?!\d) | 0\d(?:[ .]\d\d){4}(?!\d)
      | (?P<bare>\d{10,15})(?!\d) )""",
    re.VERBOSE | re.IGNORECASE,
)
_SOME_DIGITS = re.compile(r"\d(?:\D{0,4}\d){5}|\d\.\d+\.\d")  # Every shape above but an email has these.
_STAMP = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])(?:[0-5]\d){0,2}\d{0,3}")
_DIALLED = re.compile(r"0[1-9]\d{8,9}|00[1-9]\d{8,12}|44[1237]\d{9}")


def placeholder(kind: str) -> str:
    """Return what stands in for personal data of a kind."""
    return f"[{kind.upper()}]"


def is_card(text: str) -> bool:
    """Whether digits, with spaces or hyphens, have a payment card's length and Luhn's checksum."""
    digits = [int(digit) for digit in text if digit.isdecimal()]
    total = sum(digits[::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return 13 <= len(digits) <= 19 and 2 <= digits[0] <= 6 and total % 10 == 0 and not _STAMP.fullmatch(text)


def looks_like_phone(text: str) -> bool:
    """Whether all of a text is laid out as a phone number."""
    found = _PHONE.fullmatch(text)
    return found is not None and not found["other"] and not found["bare"]


def _is_bare_phone(digits: str, may_be_an_id: bool) -> bool:
    """Digits with no layout are a phone number only if they could be dialled, and are no date and time."""
    if _DIALLED.fullmatch(digits):
        return True
    if may_be_an_id or _STAMP.fullmatch(digits) or not re.fullmatch(r"1?[2-9]\d{9}", digits):
        return False
    import phonenumbers

    return "555" in (digits[-10:-7], digits[-7:-4]) or phonenumbers.is_valid_number(phonenumbers.parse(digits, "US"))


def without_query(text: str) -> str:
    """Return text with no URL's query string or password, which may be a key to the file."""
    return _CREDENTIALS.sub("", _QUERY.sub(r"\1\2", text)) if "://" in text else text


@lru_cache(maxsize=4096)
def mask_shapes(text: str, may_be_an_id: bool = False) -> str:
    """Mask emails, cards, national ids and phone numbers. In an id, ten digits alone are taken for the id."""

    def phone(found: re.Match[str]) -> str:
        is_phone = not found["other"] and (not found["bare"] or _is_bare_phone(found["bare"], may_be_an_id))
        return placeholder("phone") if is_phone else found[0]

    text = without_query(text)
    plain = unquote(text) if "://" in text else text
    masked = _EMAIL.sub(placeholder("email"), plain) if "@" in plain else plain
    if _SOME_DIGITS.search(masked):
        masked = _CARD.sub(lambda found: placeholder("number") if is_card(found[0]) else found[0], masked)
        masked = _PHONE.sub(phone, _NATIONAL_ID.sub(placeholder("number"), masked))
    return text if masked == plain else masked
