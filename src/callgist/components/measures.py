"""Measures who talked for how long, the silences, and the interruptions."""

from itertools import chain

import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Floats, Ints, owners, row_totals
from callgist.jit import kernel
from callgist.schema.calls import Call
from callgist.schema.summaries import Measures
from callgist.text import flags as F

_PAUSE = 2.0  # seconds; a speaker's words are joined across a pause of up to this
_OVERLAP = 0.3  # seconds that the other side must still have to say, for a turn to interrupt
_TIMED_SHARE = 0.5  # of a call's utterances, for it to count as having times
_START, _END, _ROLE = range(3)  # A row then says whether it is a word.


def add_measures(annotated: Annotated) -> None:
    """Reads the batch, its roles and `lines`. Sets `measures`."""
    batch, lines = annotated.batch, annotated.lines
    spoken = (batch.tokens.shape & F.BRACKETED == 0) & (batch.tokens.shape & F.GLUED == 0) | (batch.language == "ja")
    role = np.where(annotated.unlabelled[lines.utterance], lines.role, batch.role[lines.utterance])
    words = np.zeros((len(batch.calls), F.UNKNOWN + 1), int)
    if annotated.unlabelled.any():  # One utterance may then hold both sides.
        np.add.at(words, (owners(lines.offsets), role), row_totals(spoken, lines.tokens))
    else:
        np.add.at(words, (batch.call_of, batch.role), row_totals(spoken, batch.tokens.offsets))
    annotated.measures = [Measures(words_caller=row[F.CALLER], words_agent=row[F.AGENT]) for row in words.tolist()]
    timed = [
        number for number, call in enumerate(batch.calls) if any(said.end is not None for said in call.utterances[:4])
    ]
    if not timed:
        return
    takes_the_floor = row_totals(batch.token_flags & F.BACKCHANNEL == 0, batch.tokens.offsets) > 0
    for number in timed:
        part = slice(*batch.offsets[number : number + 2])
        turns = _turns(batch.calls[number], batch.role[part])
        if (turns[:, _END] >= turns[:, _START]).mean() >= _TIMED_SHARE and len(
            stretches := _stretches(batch.calls[number], turns)
        ):
            found = annotated.measures[number]
            seconds = [round(value, 2) for value in _talk_and_silence(stretches)]
            found.talk_caller, found.talk_agent, found.silence, found.longest_silence = seconds
            found.interruptions = _interruptions(_in_order(turns[takes_the_floor[part]]))


def _turns(call: Call, role: Ints) -> Floats:
    """Return a row for each utterance, with NaN for a time that it lacks."""
    said = call.utterances
    return np.array([[turn.start for turn in said], [turn.end for turn in said], role, np.zeros(len(role))], float).T


def _stretches(call: Call, turns: Floats) -> Floats:
    """Return a row for each timed word, or for each utterance that has none, in the order spoken."""
    timed = [said.words or () for said in call.utterances]
    if words := list(chain.from_iterable(timed)):
        times = (np.array(values, float) for values in ([word.start for word in words], [word.end for word in words]))
        rows = np.column_stack((*times, turns[:, _ROLE].repeat(list(map(len, timed))), np.ones(len(words))))
        turns = np.vstack((turns[[not some or some[0].start is None for some in timed]], rows))
    return _in_order(turns)


def _in_order(rows: Floats) -> Floats:
    timed = rows[rows[:, _END] >= rows[:, _START]]
    return timed[np.argsort(timed[:, _START], kind="stable")]


@kernel
def _talk_and_silence(stretches: Floats) -> tuple[float, float, float, float]:
    """Return the caller's and the agent's talk time, the silence between first and last word, and the longest."""
    joined, latest, count = stretches.copy(), np.full(F.UNKNOWN + 1, -1), 0
    for start, end, role, is_word in stretches:
        last = latest[int(role)]
        if last >= 0 and start - joined[last, _END] <= _PAUSE * is_word:
            joined[last, _END] = max(joined[last, _END], end)
        else:
            joined[count, _START], joined[count, _END], joined[count, _ROLE] = start, end, role
            latest[int(role)], count = count, count + 1
    talk, heard_until, silence, longest = np.zeros(F.UNKNOWN + 1), stretches[0, _START], 0.0, 0.0
    for start, end, role, _ in joined[:count]:
        talk[int(role)] += end - start
        gap = max(start - heard_until, 0.0)
        silence, longest, heard_until = silence + gap, max(longest, gap), max(heard_until, end)
    return talk[F.CALLER], talk[F.AGENT], silence, longest


@kernel
def _interruptions(turns: Floats) -> int:
    """Count the turns that a person starts while the other has not finished."""
    speaks_until, count = np.full(2, -np.inf), 0
    for start, end, role, _ in turns:
        if role < F.SYSTEM:
            side = int(role)
            count += speaks_until[1 - side] - start >= _OVERLAP and speaks_until[side] <= start
            speaks_until[side] = max(speaks_until[side], end)
    return count
