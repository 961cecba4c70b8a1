"""A packed batch of calls, and the named layers that components add to it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Floats, Ints
from callgist.schema.names import Flag, Status
from callgist.schema.summaries import Measures
from callgist.text import flags as F
from callgist.text.pack import Batch, Lines


class DomainReading(NamedTuple):
    """What the Class Speaker HMM says."""

    domain: Ints  # [call] given or inferred; -1 where the model does not know it
    particular: Floats  # [utterance] P(in the call's domain), or where that is unknown, P(not common)
    uncommon: Floats  # [utterance] P(not common)


class NetworkReading(NamedTuple):
    """What the call network says, as log odds, and the states on which a team's own heads are fitted."""

    sections: Floats  # [line, section]
    roles: Floats  # [line, role]
    flags: Floats  # [line, flag]
    personal: Floats  # [token] the probability that it is personal
    kinds: Ints  # [token] its likeliest kind if it is, counted from 1
    status: Floats  # [call, status]
    line_states: Floats  # [line, state] empty unless they were asked for
    call_states: Floats  # [call, state]


class Scores(NamedTuple):
    """What a scorer says, as log odds. None is what it cannot say."""

    sections: Floats  # [line, SCORED]
    flags: Floats | None = None  # [line, flag]
    status: Floats | None = None  # [call, status]


class Choice(NamedTuple):
    """The parts of utterances that a method chose, as offsets into the batch's text."""

    parts: Ints  # [part, 4] utterance, start, end and section, in call order
    offsets: Ints  # [call + 1]
    reason: Ints  # [call, 3] utterance, start and end; -1 where there is none
    ranking: Ints  # [call, rank] utterances, likeliest reason first, then -1
    reason_confidence: Floats  # [call] NaN where the method has none
    outcome_confidence: Floats  # [call] the same


class Masks(NamedTuple):
    """Personal data, as sorted spans of the batch's text that do not overlap."""

    starts: list[int]
    ends: list[int]
    kinds: list[str]


class Quote(NamedTuple):
    """Words that prove an answer. They start in one utterance, and may go on in the same speaker's next."""

    utterance: int
    spans: list[tuple[int, int]]  # of the batch's text


class Verdict(NamedTuple):
    name: str
    passed: bool | None
    quote: Quote | None


@dataclass
class Annotated:
    """Each component reads some layers and sets others. Reading one that is not yet set is an AttributeError."""

    batch: Batch  # whose roles the roles component fills in

    # On lines and utterances.
    lines: Lines = field(init=False)
    unlabelled: Bools = field(init=False)  # [utterance] whether its role was inferred from its own words alone
    intent: Floats = field(init=False)  # [utterance] the CRF's marginal
    domains: DomainReading = field(init=False)
    scores: Scores = field(init=False)
    choice: Choice = field(init=False)
    network: NetworkReading | None = None
    heard_roles: bool = False  # whether the lines' roles are the network's

    # On characters.
    masks: Masks | None = None

    # On calls. A layer that was not asked for, or that the model cannot give, stays None.
    domain_names: list[str | None] = field(init=False)
    status: list[tuple[Status, float]] | None = None
    flags: list[list[tuple[Flag, Quote]]] | None = None
    checks: list[list[Verdict]] | None = None
    measures: list[Measures] | None = None
    codes: list[tuple[str | None, float | None]] | None = None
    customers: list[str | None] | None = None

    @cached_property
    def substance(self) -> Ints:
        """[token] its stem, or -1 if it is a filler or a recogniser's note."""
        batch = self.batch
        stems = np.where(batch.flags & F.FILLER, -1, batch.stem).take(batch.tokens.word)
        stems[batch.tokens.shape & F.BRACKETED > 0] = -1
        return stems
