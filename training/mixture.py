"""The calls that the bundled networks learn from in one pass. No real-* corpus is among them."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from callgist.schema.names import SECTIONS, STATUSES
from training import plots
from training.corpora import DATA, blocks, load, written_calls
from training.drafts import TAG, Draft, Turn, Word, draft_of
from training.noise import roughen, strip_punctuation
from training.phrases import stock_blocks

# How many calls of each source one pass draws. It reads all of everyday.
DRAWN = {
    "spoken": 90, "scenarios": 110, "brief": 15, "openings": 40, "aimless": 15, "callers_side": 60, "requests": 90,
    "generated": 620, "personal": 330, "evi": 130, "sgd": 50,
}  # fmt: skip
# The last passes dwell on what the first ones learn slowly, since it is rare.
DRAWN_LAST = DRAWN | {
    "moods": 700, "turns": 550, "personal": 500, "generated": 400, "openings": 420, "outbound": 70, "written": 70,
    "terse": 90, "requests": 120, "places": 220, "sgd": 70,
}  # fmt: skip
_DISTRACTED = 0.4  # of whole calls
_TERSE = "klmnopq"  # the first letters of everyday's ids that mark only the best line of a section
_TRAVEL = ("flights", "buses", "rentalcars", "events", "movies", "music", "media")  # sgd's domains with no private data
_STORY_TOLD = 0.65
_REASON_MARKS = frozenset(("reason", "personal"))
_CALM_MARKS = frozenset(("personal", "flags"))  # for talk that raises a flag only where it is marked
_EVERY_MARK = frozenset((*SECTIONS, "personal", "flags"))


@cache
def _drafts(corpora: Path, name: str) -> list[Draft]:
    return [draft_of(call) for call in load(corpora, name)]


@cache
def _written(name: str) -> list[Draft]:
    return [draft_of(call) for call in written_calls(DATA / f"{name}.txt")]


@cache
def spoken_words(corpora: Path) -> list[str]:
    """Return the running words of our own calls, from which misheard words are drawn."""
    words = (word for draft in _drafts(corpora, "spoken/train") for turn in draft.turns for word in turn.words)
    return [word.text for word in words if re.fullmatch(r"[a-z']+", word.text) and word.tags < TAG["name"]]


def _generated(random: Random, kind: str = "call") -> Draft:
    """Draw a whole call from the phases in data/phases. The title of its plan gives its status."""
    plans = [(status, plan) for status in STATUSES for plan in stock_blocks().get(f"{kind}_{status}", [])]
    status, plan = random.choice(plans)
    return Draft(f"generated-{random.getrandbits(32)}", plots.turns_of(plan, random), _EVERY_MARK, status)


def _turn_of_events(everyday: list[Draft], random: Random) -> Draft:
    """Draw a short call whose ending is not what it first seemed to be."""
    if random.random() < 0.6:
        return _generated(random, "brief")
    return random.choice((plots.withdraw, plots.tempt, plots.misdial))(
        plots.shorten(random.choice(everyday), random), random
    )


def _opening(title: str, said: list[str], random: Random) -> Draft:
    """Make the start of a call from one of a trade's reasons, after some of its stories."""
    told, reasons = ([line for line in said if ("{R " in line) == wanted] for wanted in (False, True))
    stories = [f"{line} | <@nod/>" for line in told if random.random() < _STORY_TOLD]
    reason = random.choice(reasons).replace("c {R", "c @anyway {R")
    start = ["@open", "<@security/@intake///>", "<@tangent/@tangent | @tangent//>"]
    plan = " | ".join([*start, *stories, reason, "@react", "<@security/@intake/@hold>", "<@tangent/@chat//>"])
    return Draft(title, plots.turns_of(plan, random), _REASON_MARKS)


def _request(corpora: Path, random: Random) -> Draft:
    """Put a request from a public corpus among a caller's greetings and answers, as in a typed chat."""
    request = random.choice(_drafts(corpora, f"requests/{random.choice(['banking77', 'clinc150'])}"))
    words = [Word(word.text, TAG["caller"] | TAG["reason"]) for word in request.turns[0].words]
    turns = [*plots.stock("chat_before", random), Turn("caller", words), *plots.stock("chat_after", random)]
    turns = strip_punctuation(turns) if random.random() < 0.6 else turns
    return Draft(request.id, turns, _REASON_MARKS)


def drafts_for(corpora: Path, seed: int, drawn: dict[str, int] = DRAWN, roles: bool = True) -> list[Draft]:
    """Return one pass's calls, varied and roughened. With `roles` off, their stated roles stay true."""
    random = Random(seed)
    everyday = [replace(d, terse=d.id.split("-")[1][0] in _TERSE) for d in _drafts(corpora, "everyday/train")]
    travel = [d for d in _drafts(corpora, "sgd/train") if d.domain in _TRAVEL]
    openings = blocks(DATA / "openings.txt")
    makers = {
        "spoken": lambda: plots.vary(random.choice(_drafts(corpora, "spoken/train")), random),
        "scenarios": lambda: plots.vary(plots.wrap(random.choice(_written("scenarios")), random), random),
        "brief": lambda: plots.vary(random.choice(_written("brief")), random),
        "openings": lambda: _opening(*random.choice(openings), random),
        "outbound": lambda: Draft("outbound", plots.stock("chatty_callee", random), _REASON_MARKS | _CALM_MARKS),
        "terse": lambda: Draft("terse", strip_punctuation(plots.stock("terse_chat", random)), _REASON_MARKS),
        "written": lambda: _generated(random, "written"),
        "aimless": lambda: Draft("aimless", plots.turns_of("@answer | @aimless", random), _EVERY_MARK, "none"),
        "callers_side": lambda: plots.callers_side(plots.swap_names(random.choice(everyday), random)),
        "requests": lambda: _request(corpora, random),
        "generated": lambda: plots.vary(_generated(random), random, padded=False),
        "personal": lambda: Draft("personal", plots.stock("private", random), _CALM_MARKS),
        "places": lambda: Draft("places", plots.turns_of("@places | <@places/@telling>", random), _CALM_MARKS),
        "moods": lambda: Draft("moods", plots.stock("moods", random), _CALM_MARKS),
        "turns": lambda: _turn_of_events(everyday, random),
        "evi": lambda: replace(random.choice(_drafts(corpora, "evi/train")), known=_CALM_MARKS),
        "sgd": lambda: replace(random.choice(travel), known=_CALM_MARKS, domain=None),
    }
    drafts = [plots.vary(draft, random) for draft in everyday]
    drafts += [makers[source]() for source, count in drawn.items() for _ in range(count)]
    wordy = [draft for draft in everyday if not draft.terse]
    drafts = [plots.distract(d, wordy, random) if d.status and random.random() < _DISTRACTED else d for d in drafts]
    return [roughen(draft, spoken_words(corpora), random, roles) for draft in drafts if draft.turns]
