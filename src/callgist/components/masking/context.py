"""What the masking rules and the tagger know about each token: its language, its case, and what was just asked."""

from typing import NamedTuple

import numpy as np

from callgist.arrays import Bools, Ints
from callgist.components.masking.lexicon import FAMILIAR, ORDINARY, SAYS_NOTHING, Words
from callgist.jit import inner, kernel
from callgist.schema.names import KINDS
from callgist.text import flags as F
from callgist.text.pack import Batch
from callgist.text.tokens import code_points

NAME, NUMBER, SECRET, PHONE, EMAIL, ADDRESS, BIRTH_DATE = range(1, 1 + len(KINDS))
CASELESS, LOWER, OPENING_CAPITAL, CAPITAL = range(4)  # what a token's capital letter says
FIRST_UNSPACED = 0xE00  # the code point from which scripts may have no spaces
_QUESTION_TOKENS = 16  # A question is looked for in this many tokens at the end of a turn.
_ANSWERED_BY_A_WORD = F.ASK_WORD | F.ASK_NAME
_LANGUAGE_REACH = 6  # tokens on either side that say which language a token is in
_FEWEST_LETTERS = 2
_FEWEST_STRANGE = 6  # words, of which two in three are unknown, for an utterance to be in an unlisted language


class Context(NamedTuple):
    flags: Ints  # [token]
    shape: Ints  # [token]
    case: Ints  # [token]
    foreign: Bools  # [token] whether it stands among words that are not English
    start: Ints  # [token]
    end: Ints  # [token]
    points: Ints  # [character]
    tokens: Ints  # [utterance + 1]
    asked: Ints  # [utterance] the ASK_ flags of the question that it may answer
    speaker: Ints  # [utterance]
    calls: Ints  # [call + 1]


def context_of(batch: Batch, words: Words) -> Context:
    """Gather the context of every token. Its language is judged by the words around it, and never by the call's."""
    tokens = batch.tokens
    flags = words.english.take(tokens.word)
    foreign = _foreign(words.leaning.take(tokens.word), flags, tokens.offsets) | (batch.language == "ja")
    flags[foreign] = words.foreign[tokens.word[foreign]]
    asked = _questions(flags, tokens.offsets, batch.speaker, batch.role, batch.offsets)
    return Context(
        flags, tokens.shape, _cases(tokens.shape, batch.call_tokens), foreign, tokens.start, tokens.end,
        code_points(batch.text), tokens.offsets, asked, batch.speaker, batch.offsets,
    )  # fmt: skip


@kernel
def _foreign(leaning: Ints, flags: Ints, tokens: Ints) -> Bools:
    foreign = np.zeros(len(flags), np.bool_)
    for utterance in range(len(tokens) - 1):
        first, stop = tokens[utterance], tokens[utterance + 1]
        abroad = english = strange = letters = 0
        for token in range(first, stop):
            abroad, english = abroad + (leaning[token] > 0), english + (leaning[token] < 0)
            strange += not flags[token] & (ORDINARY | FAMILIAR | F.NUMERIC | F.LETTER | F.PHONETIC)
            letters += flags[token] & F.LETTER != 0
        if letters >= max(_FEWEST_LETTERS, (stop - first) / 2):  # Spelling is in no language.
            continue
        if abroad and not english or strange >= max(_FEWEST_STRANGE, 2 * (stop - first) / 3):
            foreign[first:stop] = True
            continue
        for token in range(first, stop if abroad > 1 else first):
            near = leaning[max(first, token - _LANGUAGE_REACH) : min(stop, token + _LANGUAGE_REACH + 1)]
            foreign[token] = leaning[token] >= 0 and near.sum() > 0
    return foreign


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


@inner
def _listen(flags: Ints, first: int, stop: int, role: int) -> tuple[int, int, int, int]:
    """Return what an utterance asks for, its words of substance, those of them that are numbers, and all its flags."""
    asks = substance = numbers = waiting = before = seen = 0
    for token in range(first, stop):
        word = flags[token]
        substance += word & SAYS_NOTHING == 0
        waiting += word & (SAYS_NOTHING | F.WAITS) == F.WAITS
        numbers += word & F.NUMERIC != 0
        if token >= stop - _QUESTION_TOKENS:
            asks |= word & (F.ASKS | F.ASK_WORD | F.QUIZ)
            if word & F.QUIZ and before & (F.FAVOURITE | F.ASK_SECRET):
                asks |= F.ASK_WORD
        before, seen = word, seen | word
    if asks & F.QUIZ and asks & (F.ASK_BIRTH | F.ASK_SECRET):
        asks |= F.ASK_WORD
    asks &= ~(F.QUIZ | F.ASK_WORD) if role == F.CALLER else ~F.QUIZ
    return asks, substance * (waiting < substance), numbers, seen


@kernel
def _questions(flags: Ints, tokens: Ints, speaker: Ints, role: Ints, calls: Ints) -> Ints:
    """A question stays open through "hang on", "take your time" and "say that again", for a few utterances."""
    asked = np.zeros(len(speaker), np.int64)
    for call in range(len(calls) - 1):
        question, asker, age, answered = 0, -1, 0, False
        for utterance in range(calls[call], calls[call + 1]):
            asks, substance, numbers, seen = _listen(flags, tokens[utterance], tokens[utterance + 1], role[utterance])
            by_asker, words = speaker[utterance] == asker, substance - numbers
            # Once it is answered, whoever asked may read the answer back, but is otherwise moving on.
            if answered and by_asker and role[utterance] == F.AGENT and (words > 2 or seen & F.UNIT):
                question = 0
            if not by_asker or role[utterance] == F.UNKNOWN or age == 0:
                # A word answers at once or not at all; digits may take some finding.
                asked[utterance] = question if age < 2 else question & ~_ANSWERED_BY_A_WORD
            if asks and not (question and not by_asker and role[utterance] == F.CALLER):
                question, asker, age, answered = asks, speaker[utterance], 0, False
                continue
            age += words > 0
            if age > 2 or (by_asker and words > (not answered)):
                question = 0
            elif substance:
                question, answered = question & ~_ANSWERED_BY_A_WORD, True
    return asked


@inner
def flags_before(flags: Ints, token: int, first: int, reach: int) -> int:
    """Return the union of the flags of up to `reach` tokens before one, going back no further than `first`."""
    found = 0
    for earlier in range(max(first, token - reach), token):
        found |= flags[earlier]
    return found


@inner
def paint(kinds: Ints, first: int, stop: int, kind: int) -> None:
    """Give a kind to the tokens in a range that have none."""
    for token in range(first, stop):
        if kinds[token] == 0:
            kinds[token] = kind
