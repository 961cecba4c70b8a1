"""Brings the JSON of a model that an earlier release stored up to today's format."""

from typing import Any

from callgist.schema.names import REASON

# Format 1 did not record its word table. This is the only one that was released with it.
_FIRST_WORD_TABLE = "c001d6d0b916622c56cff41ddff7f652ce97069e7664c9938188d5270a6dc868"


def migrate(model: dict[str, Any], version: int) -> None:
    """Change a model in place. It keeps its own scorer, and gains no part that it was not trained with."""
    if version < 2:
        model["word_table"] = _FIRST_WORD_TABLE
        if scorer := model.get("scorer"):
            scorer["convolution"] = scorer.pop("encoder")
            scorer["calibration"] = {"reason": scorer["calibration"] if scorer["learned"][REASON] else None}
