"""What masking knows about a word: how English uses it, and what it may mean in another language."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from callgist.arrays import Ints
from callgist.text import flags as F
from callgist.text import table
from callgist.text.pack import Batch
from callgist.text.tokens import UNSPACED_SCRIPTS
from callgist.text.vocabulary import Vocabulary
from callgist.text.words import describer, foreign_flags

# Flags that masking adds to a word's own.
ORDINARY = 1 << 56  # usually written in lower case
LISTED_NAME = 1 << 57
FAMILIAR = 1 << 58  # common in calls, outside personal data
GIVEN = 1 << 59  # a listed first name
SAYS_NOTHING = F.FILLER | F.HEDGE
_COUNTS_ANYWHERE = F.DIGIT_WORD | F.TENS | F.SCALE | F.ASK_BIRTH  # A foreign word of these kinds needs no context.
_UNSPACED = F.FUNCTION | ORDINARY | FAMILIAR  # Such a token is a whole clause, which patterns read instead.
_CURRENCIES = ("円", "元", "块", "万", "원", "만", "บาท")


class General(NamedTuple):
    """What is known of a word without any call."""

    usage: int  # the word table's
    cluster: int
    spelling: int  # a class of lengths and endings
    foreign: int  # its flags if it is not English
    unspaced: int  # its flags if its script has no spaces, or 0


class Words(NamedTuple):
    """What is known of each of a batch's distinct words."""

    english: Ints  # its flags among English words
    foreign: Ints  # and among others
    leaning: Ints  # 1 if only another language lists it, -1 if it is only English, else 0
    general: Ints  # [word, field of General]
    number: Ints  # in the vocabulary of familiar words


@lru_cache(maxsize=1 << 17)
def general(word: str) -> General:
    """Look a word up. An inflection of an ordinary word is ordinary."""
    known, bare = table.word_table(), word.removesuffix("'s")
    bases = [bare.removesuffix(end) + tail for end in ("s", "ed", "ing", "ly") for tail in ("", "e")]
    number, *related = known.vocabulary.number([bare, *bases])
    usage = int(known.usage[number]) or int((known.usage[related] & table.LOWER_CASE).max())
    spelling = min(len(bare), 12) if not bare.isalpha() or len(bare) < 5 else zlib.crc32(bare[-2:].encode()) >> 12
    is_unspaced = any(first <= ord(word[0]) <= last for first, last in UNSPACED_SCRIPTS)
    unspaced = is_unspaced * (_UNSPACED | F.UNIT * word.startswith(_CURRENCIES))
    foreign = describer("und")(word).flags | foreign_flags(word)
    return General(usage, int(known.cluster[number]), spelling, foreign, unspaced)


def describe(batch: Batch, familiar: Vocabulary) -> Words:
    """Describe a batch's words. A Japanese batch's own flags serve for everything."""
    known = np.array(list(map(general, batch.tokens.words)), np.int64).reshape(-1, len(General._fields))
    usage, _, _, foreign, unspaced = known.T
    number, flags = familiar.number(batch.forms), batch.flags
    ordinary = (usage & table.LOWER_CASE > 0) | (flags & F.FUNCTION > 0)
    names = (usage & (table.GIVEN_NAME | table.SURNAME) > 0) * LISTED_NAME | (usage & table.GIVEN_NAME > 0) * GIVEN
    english = flags | ordinary * ORDINARY | names | (number > 0) * FAMILIAR
    if batch.language == "ja":
        return Words(english, english, np.zeros(len(flags), np.int8), known, number)
    listed_abroad = foreign & ~(F.CONTENT | F.LETTER | F.DIGITS | F.CODE) != 0
    in_english = ordinary & (number > 0) | (flags & ~(F.CONTENT | F.LETTER) != 0)
    spelled = flags & (F.DIGITS | F.CODE | F.LETTER) == 0
    english |= np.where(ordinary | (names != 0) | ~spelled, 0, foreign & _COUNTS_ANYWHERE)
    foreign = foreign | names | (foreign & F.FUNCTION != 0) * ORDINARY | flags & (F.MAIL_END | F.AT | F.DIGIT_WORD)
    leaning = (listed_abroad.astype(np.int8) - in_english) * spelled
    return Words(np.where(unspaced, unspaced, english), np.where(unspaced, unspaced, foreign), leaning, known, number)
