"""The calls that the bundled model learns from, and the order in which it learns."""

import re
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from random import Random

import msgspec

from callgist.schema.calls import Call, Marks
from callgist.schema.names import SECTIONS
from callgist.model.model import Model
from callgist.learn.training import masked_batch, train_model
from callgist.settings import Masking, Training
from callgist.components.lines import train_cutter
from callgist.components.roles import train_roles
from callgist.text.vocabulary import common_words
from training.augment import lengthen, mishear, roughen, stock, swap_personal
from training.corpora import DATA, annotated, blocks, load, parse

SPOKEN_COPIES, SCENARIO_COPIES, SWAPPED_COPIES, OPENING_COPIES, BRIEF_COPIES = 10, 12, 4, 4, 20
SEED = 3
PUBLIC_CALLS = {"multidogo": 3000, "sgd": 500, "star": 300}
_REASON = re.compile(r"\{R (?:[^{}]|\{[^{}]*\})*\}")


def callers_reason(lines: list[str]) -> int | None:
    """Return the place of the first line in which the caller gives the reason."""
    return next((place for place, line in enumerate(lines) if line[0] == "c" and "{R " in line), None)


def wrap(core: list[str], random: Random) -> list[str]:
    """Put the core of a call between an opening and a closing."""
    inbound = core[0][0] == "c"
    opening = random.choice(stock("open" if inbound else "dial"))
    if inbound and random.random() < 0.4:  # Some centres check identity before they ask what it is about.
        opening = [*opening[:1], *random.choice(stock("security")), *random.choice(stock("open"))[-1:]]
    at = next((place for place, line in enumerate(core[:-1]) if "{R " in line), None)
    if at is not None and core[at][0] == "a" and random.random() < 0.4:
        core = [*core[: at + 1], *random.choice(stock("surprise")), *core[at + 1 :]]
    elif at is not None and core[at + 1][:3] == "a {" and inbound and random.random() < 0.8:
        core = [*core[: at + 1], *random.choice(stock("react")), *core[at + 1 :]]
    return [*opening, *core, *random.choice(stock("close"))]


def with_backstory(lines: list[str], stories: list[list[str]], random: Random) -> list[str]:
    """Let the caller ramble before the reason, and now and then after it."""
    at = callers_reason(lines)
    if at is None:
        return lines
    turns = [place for place in range(at + 2, len(lines)) if lines[place - 1][0] == "a"]
    for place in sorted(random.sample(turns, min(len(turns), random.randint(0, 3))), reverse=True):
        lines = [*lines[:place], random.choice(random.choice(stories)), *random.choice(stock("nod")), *lines[place:]]
    told = [
        said for line in random.choice(stories) for said in (line, *random.choice(stock("nod")))[: random.randint(1, 2)]
    ]
    start = at
    while start and lines[start - 1][0] == "c" and "{" not in lines[start - 1]:
        start -= 1
    return lines[:start] + told + lines[start:]


def with_second_request(lines: list[str], random: Random) -> list[str]:
    """Let the caller ask for something else once the first matter is settled."""
    settled = [place + 1 for place, line in enumerate(lines) if "{O " in line or "{F " in line]
    return lines[: settled[-1]] + random.choice(stock("second")) + lines[settled[-1] :] if settled else lines


def opening(told: list[str], reason: str, random: Random) -> list[str]:
    """Make the start of a call from a reason, with some stories before it and the others after."""
    told, before = random.sample(told, len(told)), random.randint(0, len(told))
    core = []
    for line in (*told[:before], reason):
        core += [line, *random.choice(stock("nod")) * (random.random() < 0.5 and line != reason)]
    core += random.choice(stock("react"))
    for line in told[before:]:
        core += [line, *random.choice(stock(random.choice(["nod", "hold", "security", "aside"])))]
    return lengthen(wrap(core, random), random)


def backstory(core: list[str]) -> list[str]:
    """Return what the caller says before coming to the point."""
    before = takewhile(lambda line: "{R " not in line, core)
    return [line for line in before if line[0] == "c" and len(line) > 25 and "{" not in line]


def training_calls(
    corpora: Path, scenarios: list[tuple[str, list[str]]], without: str | None = None, seed: int = 0
) -> list[Call]:
    """Return the originals and their altered copies. A copy keeps its original's id, so they count as one."""
    random, spoken = Random(seed), load(corpora, "spoken/train")
    words = [word for call in spoken for u in call.utterances for word in re.findall(r"[a-z']+", u.text.lower())]
    requests = [
        call.utterances[0].text for name in ("banking77", "clinc150") for call in load(corpora, f"requests/{name}")
    ]
    requests = [text for text in requests if len(text.split()) >= 7 and not re.search("[{}]", text)]
    openings = blocks(DATA / "openings.txt")
    cores = [core for _, core in (*scenarios, *openings)]
    stories = [story for core in (*stock("chat"), *cores) if (story := backstory(core))]

    def altered(lines: list[str], id: str, domain: str | None = None) -> Call:
        lines = with_backstory(lines, stories, random) if random.random() < 0.4 else lines
        lines = with_second_request(lines, random) if random.random() < 0.15 else lines
        lines = lengthen(lines, random) if random.random() < 0.6 else lines
        return parse(roughen(swap_personal(lines, random), words, random), id, domain)

    calls = list(spoken)
    for call in spoken:
        lines = annotated(call)
        calls += [altered(lines, call.id, call.domain) for _ in range(SPOKEN_COPIES)]
        for _ in range(SWAPPED_COPIES):  # Only the talk up to the request still fits it.
            at = callers_reason(lines)
            if at is not None:
                start = [*lines[:at], _REASON.sub(lambda _: f"{{R {random.choice(requests)}}}", lines[at], 1)]
                start += random.choice(stock("hold")) + random.choice(stock("close"))
                calls.append(parse(roughen(start, words, random), call.id, known=("reason", "personal")))
    for title, core in scenarios:
        calls += [altered(wrap(core, random) if copy else core, title) for copy in range(SCENARIO_COPIES)]
    for title, core in scenarios:  # So that a short call does not have its greeting taken for a detail.
        if callers_reason(core) is not None:
            kept = [line for line in core if "{R " in line or "{" in line and random.random() < 0.6]
            short = wrap(kept, random) if kept[0][0] == "c" else core
            short = with_second_request(short, random) if random.random() < 0.2 else short
            calls += [parse(roughen(swap_personal(short, random), words, random), title) for _ in range(2)]
    for title, lines in blocks(DATA / "brief.txt"):
        calls += [parse(roughen(swap_personal(lines, random), words, random), title) for _ in range(BRIEF_COPIES)]
    for title, said in openings:
        told, reasons = ([line for line in said if ("{R " in line) == wanted] for wanted in (False, True))
        for reason in reasons * OPENING_COPIES:
            lines = roughen(opening(told, reason, random), words, random)
            calls.append(parse(lines, f"opening-{title}", known=("reason", "personal")))
    for number, core in enumerate(stock("aimless")):
        calls += [altered(random.choice(stock("open"))[:1] + core, f"aimless-{number}") for _ in range(SCENARIO_COPIES)]
    for name, count in PUBLIC_CALLS.items():
        for call in [call for call in load(corpora, f"{name}/train") if call.domain != without or name != "multidogo"][
            :count
        ]:
            known = tuple(kind for kind in (*SECTIONS, "personal") if call.marked(kind) is not None)
            lines = annotated(call)
            lines = mishear(lines, words, 0.3, random) if random.random() < 0.3 else lines
            # With domains, these tidy dialogues would teach the HMM to tell corpora apart.
            calls.append(parse(lines, call.id, None, known))
    return calls


def build_model(corpora: Path, without: str | None = None, progress: Callable[[str], None] = lambda _: None) -> Model:
    """Train the bundled model, leaving out one multidogo domain if asked."""
    scenarios = blocks(DATA / "scenarios.txt")
    calls = training_calls(corpora, scenarios, without)
    written = [parse(core, title) for title, core in scenarios]
    written += [parse(lines, f"routine-{n}") for n, (_, lines) in enumerate(blocks(DATA / "routine.txt"))]
    # Boundaries are learned from calls as they were written, since a fragment's end is not one.
    public = [
        msgspec.structs.replace(call, marks=Marks())
        for name in ("sgd", "star")
        for call in load(corpora, f"{name}/train")[:400]
    ]
    clean = masked_batch(load(corpora, "spoken/train") + written + public, Masking())
    cutter = train_cutter(clean, common_words(clean, clean.forms))
    two_sided = masked_batch([call for call in calls if "multidogo" not in call.id], Masking())
    roles = train_roles(two_sided, common_words(two_sided, two_sided.forms))
    base = Model(language="en", cutter=cutter, roles=roles)
    model = train_model(
        calls,
        Training(from_scratch=True, seed=SEED, common_speakers=2, phrase_threshold=0.5, phrase_support=40),
        progress=progress,
        base=base,
    )
    model.domains.guesses = False
    model.notes = [
        "The bundled model: trained on spoken, model-written calls, multidogo, sgd, star, banking77 and clinc150.",
        *(note for note in model.notes[1:] if "bundled" not in note and "language" not in note),
    ]
    return model
