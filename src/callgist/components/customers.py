"""Turns a phone or account number into a keyed pseudonym, so that repeat callers can be counted and not named."""

import hmac
import os
import re
from typing import Any, NamedTuple

from callgist.annotated import Annotated
from callgist.errors import UsageError
from callgist.io.columns import field_named

KEY_VARIABLE = "CALLGIST_KEY"
_WITHHELD = re.compile(
    r"anonymous.*|withheld|private.*|restricted|unknown.*|unavailable|blocked|hidden|nocallerid|none|null|nan?|0*"
    r"|266696687|(number|callerid)?(withheld|blocked|notavailable)"  # Those digits spell "anonymous" on a keypad.
)
_ADDRESSED = re.compile(r"^(?:tel|sips?):([^@;]*).*")
_PHONE = re.compile(r"\+?[\d ().\-/]{7,24}")


class Customers(NamedTuple):
    field: str
    key: bytes

    def pseudonym(self, value: Any) -> str | None:
        """Return the same for a number however it is written, or None if it is blank or withheld."""
        plain = _plain(str(int(value) if isinstance(value, float) and value.is_integer() else value))
        return (
            None if _WITHHELD.fullmatch(plain) else "c-" + hmac.new(self.key, plain.encode(), "sha256").hexdigest()[:12]
        )


def customers_by(field: str) -> Customers:
    """Take the key from the environment."""
    if not (key := os.environ.get(KEY_VARIABLE, "").strip()):
        raise UsageError(
            f"Telling customers apart needs a secret key in {KEY_VARIABLE}. Make one, once, with "
            "`python -c 'import secrets; print(secrets.token_hex(32))'`, and keep it: a new key gives new pseudonyms."
        )
    return Customers(field, key.encode())


def _plain(text: str) -> str:
    """Reduce a phone number to its national digits, and anything else to its letters and digits."""
    import phonenumbers

    text = _ADDRESSED.sub(r"\1", text.strip().lower().removeprefix("'"))
    if not _PHONE.fullmatch(text):
        return text if "@" in text and "anonymous" not in text else re.sub(r"[\W_]", "", text).lstrip("0")
    digits = re.sub(r"\D", "", text.replace("(0)", "")).lstrip("0")
    with_country = text.startswith(("+", "00")) or re.fullmatch(r"1[2-9]\d{9}|44[1237]\d{9}", digits)
    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return digits
    known = (
        phonenumbers.is_possible_number(number)
        if with_country
        else len(digits) > 10 and phonenumbers.is_valid_number(number)
    )
    return str(number.national_number) if known and not re.match(r"0[1-9]|\(", text) else digits


def add_customers(annotated: Annotated, customers: Customers) -> None:
    """Reads the calls' metadata. Sets `customers`."""
    annotated.customers = [
        customers.pseudonym(field_named(call.metadata, customers.field)) for call in annotated.batch.calls
    ]
