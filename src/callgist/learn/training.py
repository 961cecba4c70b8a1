"""Trains whatever parts the calls' labels allow, and takes the rest from a base model."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict

import msgspec
import numpy as np

from callgist.arrays import Bools, Floats, sigmoid
from callgist.schema.calls import Call
from callgist.schema.names import SECTIONS
from callgist.papers.cshmm.counts import count_words, domain_numbers
from callgist.papers.cshmm.model import train_domains
from callgist.errors import ModelError
from callgist.papers.intent.voting import intent_labels, train_intent
from callgist.components.masking.masker import find_personal
from callgist.components.masking.tagger import personal_kinds
from callgist.model.model import Model, fingerprints
from callgist.settings import Masking, Summarizing, Training
from callgist.components.choice import budget_of
from callgist.components.scorers.small.features import Papers, substance_of
from callgist.components.lines import train_cutter
from callgist.text.pack import Lines
from callgist.components.roles import train_roles
from callgist.components.scorers.small.scorer import FOLDS, fit_scorer
from callgist.components.selection import select
from callgist.components.scorers.targets import targets_of
from callgist.text.pack import Batch, languages_of, pack
from callgist.text.vocabulary import FEWEST_CALLS, Vocabulary, common_words

MOST_UTTERANCES = 600_000  # of marked calls, and again of unmarked ones; past that, a seeded sample is used
MOST_DOMAINS = 200
FEWEST_MARKED = 8
Progress = Callable[[str], None]


def is_marked(call: Call) -> bool:
    """Whether a call has any mark that the CRF or the scorer learns from."""
    return any(call.marked(name) is not None for name in (*SECTIONS, "summary"))


def sample_calls(calls: Iterable[Call], seed: int) -> tuple[list[Call], int]:
    """Return the calls to train on, in order, and how many there were. Memory stays bounded as they stream in."""
    random = np.random.default_rng(seed)
    pools: list[list[tuple[float, int, Call]]] = [[], []]
    sizes, total = [0, 0], 0
    for total, call in enumerate(calls, 1):
        call.check_marks()
        kind = is_marked(call)
        heapq.heappush(pools[kind], (random.random(), total, call))
        sizes[kind] += len(call.utterances)
        while sizes[kind] > MOST_UTTERANCES and len(pools[kind]) > 1:
            sizes[kind] -= len(heapq.heappop(pools[kind])[2].utterances)
    return [call for _, _, call in sorted(pools[0] + pools[1], key=lambda entry: entry[1])], total


def masked_batch(calls: Sequence[Call], masking: Masking) -> Batch:
    """Pack the calls of the commonest language, with their personal data hidden from every vocabulary."""
    batch = pack(calls)
    languages = languages_of(batch, "en")
    language = Counter(languages).most_common(1)[0][0]
    if set(languages) != {"en"}:
        languages = languages_of(batch, language)
        batch = pack([call for call, own in zip(calls, languages, strict=True) if own == language], language)
    return batch.hiding((find_personal(batch, masking)[0] > 0) | (personal_kinds(batch) > 0))


def train_model(
    calls: Iterable[Call], settings: Training, masking: Masking = Masking(), progress: Progress = lambda _: None,
    base: Model | None = None,
) -> Model:  # fmt: skip
    """Return a model, whose notes say what was learned from the calls and what was taken from the base."""
    sample, total = sample_calls(calls, settings.seed)
    if not any(utterance.text.strip() for call in sample for utterance in call.utterances):
        raise ModelError("There is nothing to train on: no call has any words.")
    progress("words")
    batch = masked_batch(sample, masking)
    if base is None:
        base = Model(language=batch.language) if settings.from_scratch else Model.bundled().speaking(batch.language)
    notes = [f"Trained on {len(batch.calls):,} of {total:,} calls, in language {batch.language!r}."]
    if len(sample) < total:
        notes.append(f"They are a seeded sample of up to {MOST_UTTERANCES:,} marked and as many unmarked utterances.")
    if len(batch.calls) < len(sample):
        notes.append(f"{len(sample) - len(batch.calls):,} calls in other languages were left out.")
    vocabulary = common_words(batch, batch.forms)
    model = msgspec.structs.replace(
        base,
        cutter=base.cutter or train_cutter(batch, vocabulary),
        roles=base.roles or train_roles(batch, vocabulary),
        trained_on=np.union1d(base.trained_on, fingerprints(batch.calls)),
        settings=asdict(settings),
        notes=notes,
    )
    batch, lines = model.prepare(batch)
    notes.append(
        _origin("Roles and clause boundaries", base.roles, "learned where the calls give roles and punctuation")
    )
    progress("the Class Speaker HMM")
    _learn_domains(model, batch, settings)
    _learn_marks(model, batch, lines, vocabulary, settings, progress)
    return model


def _origin(part: str, inherited: object, otherwise: str) -> str:
    return f"{part}: {'from the bundled model' if inherited else otherwise}."


def _converged(converged: bool) -> str:
    return "converged" if converged else "stopped before converging"


def _learn_domains(model: Model, batch: Batch, settings: Training) -> None:
    counts = count_words(batch)
    spoken = np.diff(batch.call_tokens) > 0
    sizes = np.bincount(domain_numbers(batch.domains, counts.domains)[spoken] + 1, minlength=len(counts.domains) + 1)[
        1:
    ]
    domains = [domain for domain, size in zip(counts.domains, sizes, strict=True) if size]
    if len(domains) > MOST_DOMAINS:
        raise ModelError(
            f"The calls have {len(domains):,} domains, and the limit is {MOST_DOMAINS}. Merge the small ones."
        )
    if len(domains) < 2 or len(counts.stems) < 3:
        lack = "two or more domains" if len(domains) < 2 else f"words that {FEWEST_CALLS} or more calls share"
        model.notes.append(_origin(f"Class Speaker HMM (needs {lack})", model.domains, "not trained"))
        model.counts = model.counts or counts
        return
    model.counts = counts
    model.domains, trained = train_domains(batch, counts.stems, domains, settings)
    model.notes.append(
        f"Class Speaker HMM: learned from {sizes.sum():,} calls in {len(domains)} domains; "
        f"{_converged(trained.converged)} after {trained.rounds} rounds."
    )


def _learn_marks(
    model: Model, batch: Batch, lines: Lines, vocabulary: Vocabulary, settings: Training, progress: Progress
) -> None:
    """Train the CRF, and then the scorer on what CRFs say about calls that they did not see."""
    fold = np.random.default_rng(settings.seed).permutation(len(batch.calls))[batch.origins] % FOLDS
    intent, known = intent_labels(batch)
    base = model.intent
    marginals = base.marginals(batch) if base else np.zeros(len(intent))
    enough = len(np.unique(batch.origins[[is_marked(call) for call in batch.calls]])) >= FEWEST_MARKED
    if intent.any():
        progress("the intent CRF")
        model.intent, fit = train_intent(batch, intent, np.flatnonzero(known), vocabulary, settings, base)
        model.notes.append(
            f"Intent CRF: learned from {known.sum():,} calls with reason marks"
            f"{', starting from the bundled model' if base else ''}; {_converged(fit.converged)}."
        )
        for held in range(FOLDS if enough else 0):
            others, out = np.flatnonzero(known & (fold != held)), fold[batch.call_of] == held
            if len(others):
                marginals[out] = train_intent(batch, intent, others, vocabulary, settings, base)[0].marginals(batch)[
                    out
                ]
    else:
        model.notes.append(_origin("Intent CRF (needs reason marks)", base, "not trained"))
    targets = targets_of(batch, lines)
    if not enough or not targets.values[:, :5].any():
        model.notes.append(_origin(f"Line scorer (needs {FEWEST_MARKED} marked calls)", model.scorer, "not trained"))
        return
    particular = model.domains.read(batch).uncommon if model.domains else np.full(len(intent), 0.5)
    fitted = fit_scorer(
        batch, lines, targets, Papers(marginals, particular), fold, vocabulary, model.scorer, settings.seed, progress
    )
    marked = sum(map(is_marked, batch.calls))
    if fitted.base_loss is not None and fitted.loss >= fitted.base_loss:
        model.notes.append(
            f"Line scorer: from the bundled model; on held-out calls, {marked:,} marked calls did not improve it."
        )
        return
    model.scorer = fitted.scorer
    model.scorer.calibration = _calibrate(batch, lines, fitted.held_out, intent, known, model.scorer.calibration)
    gain = "" if fitted.base_loss is None else f", against {fitted.base_loss:.4f} for the bundled model"
    model.notes.append(f"Line scorer: learned from {marked:,} marked calls; held-out loss {fitted.loss:.4f}{gain}.")


def _calibrate(
    batch: Batch, lines: Lines, logits: Floats, intent: Bools, known: Bools, prior: list[float]
) -> list[float]:
    """Fit P(the reason found is a marked one) on held-out scores, staying near the prior on few calls."""
    from scipy.optimize import minimize

    choice, evidence = select(batch, lines, substance_of(batch), logits, budget_of(batch, Summarizing()))
    scored = known & (choice.reason[:, 0] >= 0)
    evidence, right = evidence[scored], intent[choice.reason[scored, 0]]

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = evidence @ weights, weights - prior
        total = (np.logaddexp(0, odds) - odds * right).sum() + 3 * away @ away
        return total, (sigmoid(odds) - right) @ evidence + 6 * away

    return minimize(loss, np.array(prior), jac=True).x.tolist()
