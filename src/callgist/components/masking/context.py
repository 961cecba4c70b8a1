"""What the masking rules and the tagger know about each token: its neighbours, and what was just asked."""

from typing import NamedTuple

import numpy as np

from callgist.arrays import Ints
from callgist.jit import kernel
from callgist.text import flags as F
from callgist.text import table
from callgist.text.pack import Batch

KINDS = (None, "name", "number", "secret", "phone", "email", "address", "birth_date")
NAME, NUMBER, SECRET, PHONE, EMAIL, ADDRESS, BIRTH_DATE = range(1, len(KINDS))

# Flags that masking adds to a word's own.
ORDINARY = 1 << 56  # usually written in lower case
LISTED_NAME = 1 << 57
FAMILIAR = 1 << 58  # common in calls, outside personal data
GIVEN = 1 << 59  # a listed first name
SAYS_NOTHING = F.FILLER | F.HEDGE

# What a token's capital letter says.
CASELESS, LOWER, OPENING_CAPITAL, CAPITAL = range(4)
_QUESTION_TOKENS = 16  # A question is looked for in this many tokens at the end of a turn.


class Context(NamedTuple):
    flags: Ints  # [token]
    shape: Ints  # [token]
    case: Ints  # [token]
    start: Ints  # [token]
    end: Ints  # [token]
    tokens: Ints  # [utterance + 1]
    asked: Ints  # [utterance] the ASK_ flags of the question that it may answer
    speaker: Ints  # [utterance]
    calls: Ints  # [call + 1]


def word_flags(flags: Ints, usage: Ints, familiar: Ints) -> Ints:
    """Add masking's own flags to each word's."""
    ordinary = (usage & table.LOWER_CASE > 0) | (flags & F.FUNCTION > 0)
    named = usage & (table.GIVEN_NAME | table.SURNAME) > 0
    given = usage & table.GIVEN_NAME > 0
    return flags | ordinary * ORDINARY | named * LISTED_NAME | given * GIVEN | (familiar > 0) * FAMILIAR


def context_of(batch: Batch, flags: Ints) -> Context:
    """Gather the context of every token, given each word's flags."""
    tokens = batch.tokens
    flags = flags.take(tokens.word)
    case = _cases(tokens.shape, batch.call_tokens)
    asked = _questions(flags, tokens.offsets, batch.speaker, batch.role, batch.offsets)
    return Context(
        flags, tokens.shape, case, tokens.start, tokens.end, tokens.offsets, asked, batch.speaker, batch.offsets
    )


@kernel
def _cases(shape: Ints, calls: Ints) -> Ints:
    """Capitals mean nothing in a call that has none, or nothing else."""
    case = np.zeros(len(shape), np.int8)
    for call in range(len(calls) - 1):
        titled = lower = 0
        for token in range(calls[call], calls[call + 1]):
            titled += shape[token] & (F.CAPITAL | F.UPPER) == F.CAPITAL
            lower += shape[token] & F.CAPITAL == 0
        if titled and lower:
            for token in range(calls[call], calls[call + 1]):
                capital = OPENING_CAPITAL if shape[token] & (F.FIRST | F.AFTER_STOP) else CAPITAL
                case[token] = capital if shape[token] & F.CAPITAL else LOWER
    return case


@kernel
def _questions(flags: Ints, tokens: Ints, speaker: Ints, role: Ints, calls: Ints) -> Ints:
    """A question stays open through "hang on", "sure" and back-channels, for a few utterances."""
    asked = np.zeros(len(speaker), np.int64)
    for call in range(len(calls) - 1):
        question, asker, age, answered = 0, -1, 0, False
        for utterance in range(calls[call], calls[call + 1]):
            first, stop = tokens[utterance], tokens[utterance + 1]
            found = substance = numbers = before = seen = 0
            for token in range(first, stop):
                word = flags[token]
                substance += word & SAYS_NOTHING == 0
                numbers += word & F.NUMERIC != 0
                if token >= stop - _QUESTION_TOKENS:
                    found |= word & (F.ASKS | F.ASK_WORD | F.QUIZ)
                    if word & F.QUIZ and before & (F.FAVOURITE | F.ASK_SECRET):
                        found |= F.ASK_WORD
                before, seen = word, seen | word
            if found & F.QUIZ and found & (F.ASK_BIRTH | F.ASK_SECRET):
                found |= F.ASK_WORD
            found &= ~(F.QUIZ | F.ASK_WORD) if role[utterance] == F.CALLER else ~F.QUIZ
            answering = speaker[utterance] != asker or role[utterance] == F.UNKNOWN or age == 0
            # Once it is answered, whoever asked may read the answer back, but is otherwise moving on.
            moves_on = substance - numbers > 2 or seen & F.UNIT != 0
            if answered and speaker[utterance] == asker and role[utterance] == F.AGENT and moves_on:
                question = 0
            if answering:
                # A word answers at once or not at all; digits may take some finding.
                asked[utterance] = question if age < 2 else question & ~(F.ASK_WORD | F.ASK_NAME)
            if found and not (question and speaker[utterance] != asker and role[utterance] == F.CALLER):
                question, asker, age, answered = found, speaker[utterance], 0, False
            else:
                age += 1 if substance > numbers else 0
                if age > 2 or (speaker[utterance] == asker and substance - numbers > (not answered)):
                    question = 0
                elif substance:
                    question &= ~(F.ASK_WORD | F.ASK_NAME)
                    answered = True
    return asked


@kernel
def flags_before(flags: Ints, token: int, first: int, reach: int) -> int:
    """Return the union of the flags of up to `reach` tokens before one, going back no further than `first`."""
    found = 0
    for earlier in range(max(first, token - reach), token):
        found |= flags[earlier]
    return found


@kernel
def paint(kinds: Ints, first: int, stop: int, kind: int) -> None:
    """Give a kind to the tokens in a range that have none."""
    for token in range(first, stop):
        if kinds[token] == 0:
            kinds[token] = kind
