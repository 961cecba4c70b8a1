"""Seeded changes to what happens in a call: who is in it, what pads it, and where the recording stops."""

from dataclasses import replace
from itertools import takewhile
from random import Random

from training.corpora import MARKED, parse
from training.drafts import ENDING, FLAG, SECTION, TAG, Draft, Turn, Turns, Word, draft_of
from training.phrases import expand, names

_TITLES = {"mr", "mrs", "ms", "miss", "dr", "doctor", "mister", "missus", "as", "in", "for", "double"}


def turns_of(template: str, random: Random) -> Turns:
    """Read annotated lines, drawing a wording wherever they offer several."""
    return draft_of(parse(expand(template, random), "", known=(*MARKED, "flags"))).turns


def stock(kind: str, random: Random) -> Turns:
    """Draw an exchange of one kind that could stand in any call, such as a menu, a hold or small talk."""
    return turns_of(f"@{kind}", random)


def _first(turns: Turns, tags: int) -> int | None:
    return next((place for place, turn in enumerate(turns) if turn.has(tags)), None)


def _last(turns: Turns, tags: int) -> int | None:
    return max((place for place, turn in enumerate(turns) if turn.has(tags)), default=None)


def _inserted(turns: Turns, inserts: list[tuple[int, Turns]]) -> Turns:
    for place, added in sorted(inserts, key=lambda insert: -insert[0]):
        turns = [*turns[:place], *added, *turns[place:]]
    return turns


def _agent_starts(turns: Turns, low: int, high: int) -> list[int]:
    """Return the places in a range at which the agent takes over from the caller."""
    places = range(max(low, 1), min(high, len(turns)))
    return [place for place in places if turns[place].role == "agent" and turns[place - 1].role == "caller"]


def swap_names(draft: Draft, random: Random) -> Draft:
    """Give everyone another name."""
    renamed: dict[str, str] = {}

    def swap(word: Word, follows: bool) -> Word:
        bare = word.text.rstrip(".,?!").removesuffix("'s")
        if not word.tags & TAG["name"] or len(bare) < 2 or not bare.isalpha() or bare.lower() in _TITLES:
            return word
        new = renamed.setdefault(bare.lower(), random.choice(names("last_names" if follows else "first_names")))
        return Word((new.title() if bare[0].isupper() else new) + word.text[len(bare) :], word.tags)

    def swapped(words: list[Word]) -> list[Word]:
        return [swap(word, place > 0 and words[place - 1].tags & TAG["name"] > 0) for place, word in enumerate(words)]

    return draft.saying([Turn(role, swapped(words)) for role, words in draft.turns])


def pad(draft: Draft, random: Random) -> Draft:
    """Add what real calls spend their time on: a menu first, form-filling and holds, and a script at the end."""
    turns = draft.turns
    reason, last = _first(turns, TAG["reason"]), _last(turns, SECTION)
    if reason is None or last is None:
        return draft
    ending = _first(turns, ENDING)
    middle = _agent_starts(turns, reason + 1, len(turns) if ending is None else ending + 1)
    kinds = ["hold", "hold", "chat", "security", "aside", "intake", "intake", "intake", "terms", "detour", "detour"]
    inserts = [(0, stock("menu", random)) for _ in range(random.choice((0, 0, 1, 2)))]
    inserts += [
        (random.choice(middle), stock(random.choice(kinds), random)) for _ in range(random.randint(1, 6) * bool(middle))
    ]
    if (early := _agent_starts(turns, 1, reason)) and random.random() < 0.3:
        inserts.append((random.choice(early), stock(random.choice(["intake", "security"]), random)))
    if draft.status in ("resolved", "pending", None) and (late := _agent_starts(turns, last + 1, len(turns))):
        inserts += [
            (late[0], stock(random.choice(["pitch", "script", "intake", "chatter", "chatter"]), random))
            for _ in range(random.randint(0, 2))
        ]
    return draft.saying(_inserted(turns, inserts))


def distract(draft: Draft, others: list[Draft], random: Random) -> Draft:
    """Add runs of talk from the middle of other calls, which settle nothing here either."""
    reason, inserts = _first(draft.turns, TAG["reason"]), []
    for other in random.sample(others, random.randint(1, 4)) if reason is not None else ():
        start = random.randint(len(other.turns) // 4, 3 * len(other.turns) // 4)
        run = list(
            takewhile(lambda turn: not turn.has(SECTION | FLAG), other.turns[start : start + random.randint(2, 5)])
        )
        inserts.append((random.randint(min(reason + 2, len(draft.turns)), len(draft.turns)), run))
    last = _last(draft.turns, SECTION) or 0
    ended = draft.status in ("transferred", "cut")
    return draft.saying(
        _inserted(
            draft.turns, [(at, run) for at, run in inserts if at < len(draft.turns) - 1 and not (ended and at > last)]
        )
    )


def ramble(draft: Draft, random: Random) -> Draft:
    """Let the caller talk of other troubles before they come to the point."""
    reason = _first(draft.turns, TAG["reason"])
    if not reason or draft.turns[reason].role != "caller":
        return draft
    return draft.saying(
        _inserted(draft.turns, [(reason, stock("tangent", random)) for _ in range(random.randint(1, 3))])
    )


def raise_flags(draft: Draft, random: Random) -> Draft:
    """Let the caller say something that needs a supervisor, or that only sounds as if it does."""
    reason, ending = _first(draft.turns, TAG["reason"]), _first(draft.turns, ENDING)
    places = [] if reason is None else _agent_starts(draft.turns, reason + 1, (ending or len(draft.turns)) + 1)
    if not places:
        return draft
    kinds = random.choices(
        ["upset", "repeat", "manager", "legal", "leaving", "calm"], (1, 1.5, 1, 1, 1, 4), k=random.randint(1, 2)
    )
    return draft.saying(_inserted(draft.turns, [(random.choice(places), stock(kind, random)) for kind in kinds]))


def cut_short(draft: Draft, random: Random) -> Draft:
    """Stop the recording between the reason and the outcome."""
    reason, ending = _first(draft.turns, TAG["reason"]), _first(draft.turns, ENDING)
    if (
        reason is None
        or ending is None
        or ending - reason < 3
        or not any(t.role == "agent" for t in draft.turns[reason:ending])
    ):
        return draft
    stop = random.randint(reason + 2, max(reason + 2, ending - 2))
    return replace(draft.saying(draft.turns[:stop]), status="cut")


def trim(draft: Draft, random: Random) -> Draft:
    """Lose the greeting or the goodbyes, as a recording that starts late or stops early does."""
    first, last = _first(draft.turns, SECTION | FLAG), _last(draft.turns, SECTION | FLAG)
    if first is None or last is None or draft.status == "cut":
        return draft
    if random.random() < 0.5:
        return draft.saying(draft.turns[random.randint(0, first) :])
    return draft.saying(draft.turns[: random.randint(last + 1, len(draft.turns))])


def callers_side(draft: Draft) -> Draft:
    """Keep the caller's words alone, as some exports do."""
    turns = [turn for turn in draft.turns if turn.role == "caller"]
    if _first(turns, TAG["reason"]) is None:
        return draft
    return replace(draft.saying(turns), known=draft.known & {"reason", "personal"}, status=None)


def wrap(draft: Draft, random: Random) -> Draft:
    """Put the core of a call between an opening and a closing."""
    opening = stock("open" if draft.turns[0].role == "caller" else "dial", random)
    return draft.saying([*opening, *draft.turns, *stock("close", random)])


def ask_again(draft: Draft, random: Random) -> Draft:
    """Let the caller ask for something else once the first matter is settled."""
    settled = _last(draft.turns, ENDING)
    if settled is None or draft.status not in ("resolved", None):
        return draft
    return draft.saying(_inserted(draft.turns, [(settled + 1, stock(random.choice(["second", "also"]), random))]))


def withdraw(draft: Draft, random: Random) -> Draft:
    """Let the agent take back what was just done, and end there."""
    done = _first(draft.turns, TAG["outcome"])
    if done is None or draft.status != "resolved" or draft.turns[done].role != "agent":
        return draft
    before = [turn.without(ENDING) for turn in draft.turns[: done + 1]]
    return replace(draft.saying([*before, *stock("withdrawn", random)]), status="unresolved")


def tempt(draft: Draft, random: Random) -> Draft:
    """Let the agent offer something else first, which the caller turns down."""
    reason, ending = _first(draft.turns, TAG["reason"]), _first(draft.turns, ENDING)
    places = [] if reason is None or ending is None else _agent_starts(draft.turns, reason + 1, ending + 1)
    return draft.saying(_inserted(draft.turns, [(places[-1], stock("declined", random))])) if places else draft


def misdial(draft: Draft, random: Random) -> Draft:
    """Let the caller explain themselves to the wrong firm."""
    reason = _first(draft.turns, TAG["reason"])
    if reason is None or draft.turns[reason].role != "caller" or not draft.status:
        return draft
    before = [turn.without(SECTION | FLAG) for turn in draft.turns[: reason + 1]]
    return replace(draft.saying([*before, *stock("misdialled", random)]), status="none", category=None)


def shorten(draft: Draft, random: Random) -> Draft:
    """Keep little but the greeting and the marked turns, so that a short call is not taken for one cut short."""
    kept = [turn for place, turn in enumerate(draft.turns) if turn.has(SECTION | FLAG) or not place]
    return draft.saying(kept) if _first(kept, ENDING) is not None else draft


def vary(draft: Draft, random: Random, padded: bool = True) -> Draft:
    """Apply a random mixture of the changes."""
    changes = (
        (0.35 * padded, pad),
        (0.08, ramble),
        (0.14, raise_flags),
        (0.03, tempt),
        (0.06, withdraw),
        (0.05, ask_again),
        (0.04, shorten),
        (0.015, misdial),
        (0.11, cut_short),
        (0.2, trim),
        (0.7, swap_names),
    )
    for chance, change in changes:
        if random.random() < chance:
            draft = change(draft, random)
    return draft
