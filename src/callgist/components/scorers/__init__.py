"""Ways of turning lines into section scores, and what each says about how to use its scores."""

from typing import NamedTuple, Protocol

import msgspec

from callgist.annotated import Annotated, Scores


class Thresholds(NamedTuple):
    """How selection reads one scorer's probabilities. Where there are four, there is one for each section.

    Models store these by position, so a new one goes last.
    """

    opens: tuple[float, float, float, float] = (0.06, 0.25, 0.15, 0.25)  # a section
    adds: tuple[float, float, float, float] = (0.45, 0.45, 0.55, 0.62)  # another line to it
    opens_with_no_reason: float = 0.6
    opens_brief: float = 0.003  # A message that nobody answers lacks the best sign of a reason.
    completes: float = 0.25  # the rest of a sentence that is already in
    answers: float = 1.0  # the outcome of a request that another request follows
    fills_short: float = 0.06  # a summary of under `fewest_lines`
    fills_budget: float = 0.02
    rivalry: float = 0.5  # A line opens a section only if it scores this share of its score for any other.
    earlier_reason: float = 2.0  # how much a likely reason counts against those after it
    section_lines: int = 3
    fewest_lines: int = 4
    most_lines: int = 8
    drops_glitches: bool = False
    raises: tuple[float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0)  # the log odds that each flag needs
    follows_corrections: bool = False
    follow_up_worth: float = 0.0  # against the outcome's, where one line is the best of both


class Calibration(msgspec.Struct):
    """Turns scores into confidences. A list weighs the best line's log odds, its lead over the next, and 1."""

    reason: list[float] | None = None
    outcome: list[float] | None = None
    status: float = 1.0  # multiplies the log odds


class Scorer(Protocol):
    thresholds: Thresholds
    calibration: Calibration
    picks: float  # how many lines the user's own people pick for a summary, or 0

    def score(self, annotated: Annotated) -> Scores: ...
