"""The order in which the bundled model learns. The call network is trained first, and teaches the small scorer."""

from collections.abc import Callable
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from callgist import pipeline
from callgist.annotated import Annotated
from callgist.arrays import owners, row_totals, sigmoid
from callgist.components.lines import Cutter, train_cutter
from callgist.components.roles import train_roles
from callgist.components.scorers import Calibration, Thresholds
from callgist.components.scorers.large import NetworkScorer
from callgist.components.scorers.targets import Targets, targets_of
from callgist.cores import usable_cores
from callgist.learn import training
from callgist.learn.answers import fit_flags
from callgist.learn.calibration import calibrated
from callgist.model.model import Model
from callgist.network.runner import read_with_network
from callgist.schema.calls import Call, Marks
from callgist.schema.names import FLAGS, PICKED
from callgist.settings import Masking, Training
from callgist.text import flags as F
from callgist.text.pack import pack
from callgist.text.vocabulary import common_words
from training import plots
from training.corpora import DATA, load, written_calls
from training.drafts import call_of, draft_of
from training.mixture import DRAWN, drafts_for, spoken_words
from training.noise import roughen

SETTINGS = Training(from_scratch=True, seed=3, common_speakers=2, phrase_threshold=0.5, phrase_support=40)
# Chosen on development sets.
NETWORK_THRESHOLDS = Thresholds(
    opens=(0.06, 0.25, 0.03, 0.04), adds=(0.45, 0.45, 0.3, 0.3), answers=0.1, rivalry=0.3, earlier_reason=2.2,
    fills_short=0.03, drops_glitches=True, raises=(-1.7, -2.4, -1.0, -1.0, -1.0), follows_corrections=True,
    follow_up_worth=0.2,
)  # fmt: skip
SMALL_THRESHOLDS = Thresholds(
    opens=(0.06, 0.25, 0.06, 0.1), adds=(0.45, 0.45, 0.42, 0.5), rivalry=0.3,
    drops_glitches=True, raises=(-1.2, -1.1, -0.5, -0.5, -0.8), follows_corrections=True,
)  # fmt: skip
_DRAWN = DRAWN | {
    "moods": 250, "turns": 150, "personal": 0, "evi": 0, "sgd": 0, "spoken": 230, "openings": 90, "outbound": 15,
    "written": 20, "terse": 15,
}  # fmt: skip
_PASSES, _HELD_OUT_COPIES = 5, 3
_TEACHER_SHARE = 0.5  # of a line's target, where its mark is known too


def build_cutter(corpora: Path) -> Cutter:
    """Learn clause boundaries from calls as they were written, since a fragment's end is not one."""
    calls = load(corpora, "spoken/train") + written_calls(DATA / "scenarios.txt") + written_calls(DATA / "routine.txt")
    for name in ("sgd", "star"):
        calls += [msgspec.structs.replace(call, marks=Marks()) for call in load(corpora, f"{name}/train")[:400]]
    batch = training.masked_batch(calls, Masking())
    cutter = train_cutter(batch, common_words(batch, batch.forms))
    assert cutter is not None
    return cutter


def _calls(corpora: Path, seeds: range, true_roles: bool) -> list[Call]:
    """An altered copy keeps its original's id, so that the two count as one."""
    return [call_of(draft) for seed in seeds for draft in drafts_for(corpora, seed, _DRAWN, roles=not true_roles)]


def _taught(annotated: Annotated) -> Targets:
    """Return the marks, blended with what the call network says of each line."""
    targets = targets_of(annotated.batch, annotated.lines)
    teacher = sigmoid(read_with_network(annotated.batch, annotated.lines, usable_cores()).sections)
    values, known = targets.values[:, :PICKED], targets.known[:, :PICKED]
    values[:], known[:] = np.where(known, values + _TEACHER_SHARE * (teacher - values) * (values < 1), teacher), True
    targets.values[:, PICKED], targets.known[:, PICKED] = values.max(axis=1), True
    return targets


def _flag_marks(annotated: Annotated) -> tuple[np.ndarray, np.ndarray]:
    """Return which of the caller's lines show each flag, and for which that is known."""
    batch, lines = annotated.batch, annotated.lines
    marked = np.zeros((len(FLAGS), len(batch.tokens.word)), bool)
    for number, call in enumerate(batch.calls):
        for name, marks in (call.marks.flags or {}).items():
            for first, stop in batch.marked_tokens(number, marks):
                marked[FLAGS.index(name), first:stop] = True
    values = np.column_stack([row_totals(tokens, lines.tokens) > 0 for tokens in marked]).astype(np.float32)
    known = np.array([call.marks.flags is not None for call in batch.calls])[owners(lines.offsets)]
    return values, np.repeat((known & (lines.role == F.CALLER))[:, None], len(FLAGS), axis=1)


def calibrate(model: Model, corpora: Path) -> None:
    """Set both scorers' thresholds, and fit their confidences on roughened copies of our own development calls."""
    random, drafts = (
        Random(0),
        [draft_of(call) for name in ("everyday", "spoken") for call in load(corpora, f"{name}/dev")],
    )
    copies = [roughen(plots.vary(draft, random), spoken_words(corpora), random) for draft in drafts * _HELD_OUT_COPIES]
    batch = pack([call_of(draft) for draft in copies])
    model.network, model.scorer.thresholds = NetworkScorer(NETWORK_THRESHOLDS, Calibration()), SMALL_THRESHOLDS
    for method, scorer in (("auto", model.network), ("fast", model.scorer)):
        annotated = pipeline.prepare(batch, model, method == "auto", usable_cores())
        pipeline.score(annotated, model, method)
        scorer.calibration = calibrated(annotated, annotated.scores, scorer)


def build_model(corpora: Path, cutter: Cutter, progress: Callable[[str], None] = lambda _: None) -> Model:
    """Train every part of the bundled model but the networks."""
    true = training.masked_batch(_calls(corpora, range(2), true_roles=True), Masking())
    base = Model(language="en", cutter=cutter, roles=train_roles(true, common_words(true, true.forms)))
    batch = training.masked_batch(_calls(corpora, range(10, 10 + _PASSES), true_roles=False), Masking())
    course = training.begin(batch, base, SETTINGS, Masking(), progress)
    training.learn_domains(course)
    training.learn_intent(course)
    progress("from the call network")
    training.learn_small_scorer(course, _taught(course.annotated))
    model = course.model
    model.scorer.answers = fit_flags(course.annotated, *_flag_marks(course.annotated), model.scorer.answers)
    model.domains.guesses = False
    unaltered = [call for name in ("everyday", "spoken") for call in load(corpora, f"{name}/train")]
    model.trained_on = np.unique(training.fingerprints(unaltered))
    calibrate(model, corpora)
    model.notes = [
        "The bundled model: trained on model-written calls, and on evi, sgd, star, banking77 and clinc150.",
        *(note for note in model.notes if "bundled" not in note),
    ]
    return model
