"""What recognisers and exports do to a call, as seeded changes that keep its marks true."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import filterfalse
from random import Random

from callgist.schema.names import KINDS
from callgist.text import flags as F
from callgist.text.words import describer
from training.drafts import PERSONAL, TAG, VOICE, Draft, Turn, Turns, Word

_BACKCHANNELS = ["mm hm", "mhm", "yeah", "okay", "right", "uh huh", "yes", "[noise]"]
_HESITATIONS = ["um", "uh", "er", "erm", "like", "you know", "I mean", "just", "actually", "so", "well"]
_OTHER_SIDE = {"caller": "agent", "agent": "caller"}
# Ways in which vendors write what they have masked.
_VENDOR_TAGS = (
    {
        "name": "[PERSON_NAME]", "address": "[LOCATION]", "phone": "[PHONE_NUMBER]", "email": "[EMAIL_ADDRESS]",
        "birth_date": "[DATE_OF_BIRTH]", "number": "[ACCOUNT_NUMBER]", "secret": "[PASSWORD]", "date": "[DATE]",
        "digits": "[TIME] [TIME] [DATE] [DURATION] [PHONE_NUMBER]", "money": "[MONEY_AMOUNT]", "unit": "[DURATION]",
        "proper": "[ORGANIZATION] [ORGANIZATION] [PERSON_NAME] [LOCATION]",
        "noun": "[OCCUPATION] [MEDICAL_PROCESS] [MEDICAL_CONDITION] [ORGANIZATION]",
    },
    {
        "name": "[name]", "address": "[address] [street] [city]", "phone": "[num]", "email": "[email]",
        "birth_date": "[date]", "number": "[num] [number]", "secret": "[code]", "digits": "[num]", "proper": "[name]",
    },
    dict.fromkeys(KINDS, "[PII]"),
    dict.fromkeys(KINDS, "[REDACTED]"),
)  # fmt: skip
_TAG_CHANCE = {"date": 0.8, "digits": 0.85, "money": 0.9, "unit": 0.6, "proper": 0.8, "noun": 0.05}


def _each_word(turns: Turns, change: Callable[[Word], Sequence[Word]]) -> Turns:
    return [Turn(turn.role, [new for word in turn.words for new in change(word)]) for turn in turns]


def _plain(text: str, like: Word) -> list[Word]:
    """Return words that stand where another did, and are not personal."""
    return [Word(part, like.tags & ~PERSONAL) for part in text.split()]


def _ends_sentence(word: Word) -> bool:
    return word.text[-1] in ".?!"


def strip_punctuation(turns: Turns, capitals: bool = False) -> Turns:
    """Write a call as a recogniser with no formatting would."""

    def strip(word: Word) -> list[Word]:
        text = re.sub(r"[,?!;\"—]|[.:](?!\w)", "", word.text if capitals else word.text.lower())
        return [Word(part, word.tags) for part in text.replace("-", " ").split()]

    return _each_word(turns, strip)


def mishear(turns: Turns, words: Sequence[str], rate: float, random: Random) -> Turns:
    """Substitute, drop and insert words in the proportions 12 : 5 : 3, at a word error rate of `rate`."""

    def change(word: Word) -> list[Word]:
        chance = random.random() / rate
        if chance >= 1:
            return [word]
        if chance < 0.85:
            return _plain(random.choice(words), word) if chance < 0.6 else []
        return [word, *_plain(random.choice(words), word)]

    return _each_word(turns, change)


def misspell(turns: Turns, rate: float, random: Random) -> Turns:
    """Clip words, drop a letter from them, or end a sentence where none ends."""

    def change(word: Word) -> list[Word]:
        text = word.text
        if random.random() > rate or len(text) < 4 or not text.isalpha():
            return [word]
        at = random.randrange(2, len(text))
        return [Word(random.choice([text[:at], text[:at] + text[at + 1 :], f"{text}.", f"{text},"]), word.tags)]

    return _each_word(turns, change)


def hesitate(turns: Turns, rate: float, random: Random) -> Turns:
    """Add fillers, stammers and false starts."""
    hesitant = []
    for turn in turns:
        words: list[Word] = []
        for place, word in enumerate(turn.words):
            chance = random.random() / rate * (1 if place else 0.3)
            if turn.role == "system" or word.tags & PERSONAL or chance >= 1:
                pass
            elif chance < 0.55:
                words += _plain(random.choice(_HESITATIONS), word)
            elif chance < 0.7 and word.text.isalpha():
                words += _plain(word.text[:2] + "-", word)
            else:
                words += filterfalse(_ends_sentence, turn.words[place : place + random.randint(1, 3)])
            words.append(word)
        hesitant.append(Turn(turn.role, words))
    return hesitant


def _sort_of(word: Word, opens: bool) -> str | None:
    """Return what a vendor's masking might take a word for."""
    if word.tags & PERSONAL:
        return next(kind for kind in KINDS if word.tags & TAG[kind])
    text = word.text.strip(".,?!")
    flags = describer("en")(text.lower()).flags
    sorts = {
        "money": text[:1] in ("$", "£"),
        "date": flags & (F.MONTH | F.ORDINAL) and not flags & F.FUNCTION,
        "digits": text[:1].isdigit() or flags & (F.DIGIT_WORD | F.TENS),
        "unit": text in ("day", "days", "week", "weeks", "month", "months", "minutes", "hour", "hours", "years"),
        "proper": text.istitle() and not opens and not flags & (F.WEEKDAY | F.FILLER | F.TITLE),
        "noun": len(text) > 5 and not flags & F.FILLER,
    }
    return next((sort for sort, holds in sorts.items() if holds), None)


def vendor_tags(turns: Turns, random: Random) -> Turns:
    """Replace personal data, and some innocent words, with a vendor's tags."""
    tags, tagged = random.choices(_VENDOR_TAGS, (6, 2, 0.5, 0.5))[0], []
    for turn in turns:
        words, opens, tag, previous = [], True, "", None
        for word in turn.words:
            sort = _sort_of(word, opens)
            opens = _ends_sentence(word)
            if sort in tags and random.random() < _TAG_CHANCE.get(sort, 0.97):
                tag = tag if sort == previous else random.choice(tags[sort].split())
                words += _plain(tag + word.text[len(word.text.rstrip(".,?!")) :], word)
            else:
                words.append(word)
            previous = sort if words[-1] is not word else None
        tagged.append(Turn(turn.role, words))
    return tagged


def split(turns: Turns, random: Random, at_stop: float, at_pause: float, nods: float = 0.0) -> Turns:
    """Break utterances at full stops and pauses, sometimes with a back-channel from the other side."""
    broken = []
    for turn in turns:
        first = 0
        for place, word in enumerate(turn.words[:-1], 1):
            if random.random() < (at_stop if _ends_sentence(word) else at_pause * (place - first > 2)):
                broken.append(Turn(turn.role, turn.words[first:place]))
                if (listener := _OTHER_SIDE.get(turn.role or "")) and random.random() < nods:
                    broken.append(Turn(listener, _plain(random.choice(_BACKCHANNELS), Word("", TAG[listener]))))
                first = place
        broken.append(Turn(turn.role, turn.words[first:]))
    return broken


def run_together(turns: Turns, random: Random, across: float = 0.0) -> Turns:
    """Join a speaker's utterances into long turns, and with chance `across`, the other side's too."""
    joined: Turns = []
    for turn in turns:
        if joined and (joined[-1].role == turn.role or random.random() < across * (1 + (len(turn.words) < 4))):
            joined[-1] = Turn(joined[-1].role, joined[-1].words + turn.words)
        else:
            joined.append(turn)
    return joined


def slip_boundaries(turns: Turns, random: Random) -> Turns:
    """Give a turn's first or last word to its neighbour, as diarisation does."""
    slipped = list(turns)
    for place in range(1, len(turns)):
        before, after = slipped[place - 1], slipped[place]
        if random.random() < 0.5 and min(len(before.words), len(after.words)) > 1:
            words, at = before.words + after.words, len(before.words) + random.choice((-1, 1))
            slipped[place - 1 : place + 1] = Turn(before.role, words[:at]), Turn(after.role, words[at:])
    return slipped


def misstate_roles(turns: Turns, random: Random) -> Turns:
    """Hide the roles, state them backwards, or let them flip in mid-call. Menus often arrive as the agent."""
    if random.random() < 0.6:
        turns = [Turn("agent" if turn.role == "system" else turn.role, turn.words) for turn in turns]
    chance = random.random()
    if chance < 0.42:
        return [Turn(None, turn.words) for turn in turns]
    start = 0 if chance < 0.45 else random.randrange(len(turns)) if chance < 0.49 else len(turns)
    stop = len(turns) if random.random() < 0.6 else start + random.randint(2, 8)
    return [
        Turn(_OTHER_SIDE.get(turn.role or "", turn.role) if start <= place < stop else turn.role, turn.words)
        for place, turn in enumerate(turns)
    ]


def glitch(turns: Turns, random: Random) -> Turns:
    """Add a recogniser's loop, its growing partial results, or an echo on the other channel."""
    place = random.randrange(len(turns))
    turn = turns[place].without(~(VOICE | PERSONAL))
    start = turn.words[: random.randint(2, 5)]
    faults = (
        [Turn(turn.role, start * random.randint(4, 8))],
        [Turn(turn.role, turn.words[:end]) for end in range(2, min(len(turn.words) - 2, 9), 2)],
    )
    if turn.role == "agent" and random.random() < 0.3:
        return [*turns[: place + 1], Turn("caller", turn.words), *turns[place + 1 :]]
    return [*turns[:place], *random.choice(faults), *turns[place:]]


def roughen(draft: Draft, words: Sequence[str], random: Random, roles: bool = True) -> Draft:
    """Apply a random mixture of the changes. With `roles` off, the stated roles stay true."""
    shapes = (
        partial(split, random=random, at_stop=1.0, at_pause=0.01),
        partial(split, random=random, at_stop=0.5, at_pause=0.07, nods=0.3),
        partial(run_together, random=random, across=0.12 if roles else 0),
        list,
    )
    bare = random.random() < 0.27
    steps: list[tuple[float, Callable[[Turns], Turns]]] = [
        (0.08, partial(glitch, random=random)),
        (0.4, partial(vendor_tags, random=random)),
        (0.7 if bare else 0.35, partial(hesitate, rate=random.uniform(0.02, 0.1), random=random)),
        (0.45, partial(misspell, rate=random.uniform(0.02, 0.08), random=random)),
        (1.0, random.choices(shapes, (4, 1.2, 2.5, 2))[0]),
        (0.05 * roles, partial(slip_boundaries, random=random)),
        (bare, partial(strip_punctuation, capitals=random.random() < 0.15)),
        (0.3, partial(mishear, words=words, rate=random.uniform(0.02, 0.3 if bare else 0.08), random=random)),
        (roles, partial(misstate_roles, random=random)),
    ]
    for chance, step in steps:
        if random.random() < chance and (changed := draft.saying(step(draft.turns))).turns:
            draft = changed
    return draft
