"""Trains whatever parts the calls' labels allow, and takes the rest from a base model."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass

import msgspec
import numpy as np

from callgist import pipeline
from callgist.annotated import Annotated, Scores
from callgist.arrays import Ints
from callgist.components.choice import budget_of
from callgist.components.codes import vectors_of
from callgist.components.lines import train_cutter
from callgist.components.masking.finding import personal_tokens
from callgist.components.masking.tagger import personal_kinds
from callgist.components.paper_models import add_domains, add_intent
from callgist.components.roles import follow_turns, train_roles
from callgist.components.scorers.targets import Targets, targets_of
from callgist.components.writing import requests_of, summaries_of
from callgist.cores import usable_cores
from callgist.errors import ModelError
from callgist.learn.adapting import adapt
from callgist.learn.answers import fit_status
from callgist.learn.calibration import calibrated, status_labels
from callgist.learn.codes import code_labels, code_of, fit_codes
from callgist.learn.small import FOLDS, fit_scorer
from callgist.model.model import Model, fingerprints
from callgist.papers.cshmm.counts import count_words, domain_numbers
from callgist.papers.cshmm.model import train_domains
from callgist.papers.intent.voting import intent_labels, train_intent
from callgist.schema.calls import Call
from callgist.schema.names import SCORED, SECTIONS
from callgist.settings import Masking, Summarizing, Training
from callgist.text.pack import Batch, languages_of, pack
from callgist.text.vocabulary import FEWEST_CALLS, Vocabulary, common_words

MOST_UTTERANCES = 600_000  # of marked calls, and again of unmarked ones; past that, a seeded sample is used
NETWORK_WORDS, NETWORK_CALLS = 500_000, 5000  # the most that the call network reads, of the marked calls
MOST_DOMAINS = 200
FEWEST_MARKED = 8
Progress = Callable[[str], None]


def is_marked(call: Call) -> bool:
    """Whether a call has any mark that the CRF or a scorer learns from."""
    return any(call.marked(name) is not None for name in (*SECTIONS, "summary", "status"))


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
        batch = pack([call for call, spoken in zip(calls, languages, strict=True) if spoken == language], language)
    return batch.hiding((personal_tokens(batch, masking) > 0) | (personal_kinds(batch) > 0))


def base_model(settings: Training, language: str) -> Model:
    """Return the model that training starts from."""
    return Model(language=language) if settings.from_scratch else Model.bundled().speaking(language)


def with_roles(batch: Batch, model: Model) -> Annotated:
    """Cut a batch into lines, and give each its role, as `fast` does."""
    annotated = pipeline.prepare(batch, model)
    follow_turns(annotated, model.roles)
    return annotated


@dataclass
class Course:
    """A model in training, and what each of its parts learns from."""

    model: Model
    annotated: Annotated
    vocabulary: Vocabulary
    settings: Training
    masking: Masking
    progress: Progress

    @property
    def fold(self) -> Ints:
        """[call] which fold holds it out. Copies of a call share one."""
        batch = self.annotated.batch
        return np.random.default_rng(self.settings.seed).permutation(len(batch.calls))[batch.origins] % FOLDS

    @property
    def marked(self) -> int:
        """How many different calls have marks."""
        batch = self.annotated.batch
        return len(np.unique(batch.origins[[is_marked(call) for call in batch.calls]]))


def begin(batch: Batch, base: Model, settings: Training, masking: Masking, progress: Progress) -> Course:
    """Start a model from a base, with its clause boundaries and roles."""
    vocabulary = common_words(batch, batch.forms)
    model = msgspec.structs.replace(
        base,
        cutter=base.cutter or train_cutter(batch, vocabulary),
        roles=base.roles or train_roles(batch, vocabulary),
        trained_on=np.union1d(base.trained_on, fingerprints(batch.calls)),
        settings=asdict(settings),
        notes=[
            _origin("Roles and clause boundaries", base.roles, "learned where the calls give roles and punctuation")
        ],
    )
    return Course(model, with_roles(batch, model), vocabulary, settings, masking, progress)


def train_model(
    calls: Iterable[Call], settings: Training, masking: Masking = Masking(), progress: Progress = lambda _: None
) -> Model:
    """Return a model, whose notes say what was learned from the calls and what was taken from the bundled one."""
    sample, total = sample_calls(calls, settings.seed)
    if not any(utterance.text.strip() for call in sample for utterance in call.utterances):
        raise ModelError("There is nothing to train on: no call has any words.")
    if settings.code_field and not any(code_of(call, settings.code_field) for call in sample):
        raise ModelError(f"No call has a field called {settings.code_field!r} to learn codes from.")
    progress("words")
    batch = masked_batch(sample, masking)
    notes = [f"Trained on {len(batch.calls):,} of {total:,} calls, in language {batch.language!r}."]
    if len(sample) < total:
        notes.append(f"They are a seeded sample of up to {MOST_UTTERANCES:,} marked and as many unmarked utterances.")
    if len(batch.calls) < len(sample):
        notes.append(f"{len(sample) - len(batch.calls):,} calls in other languages were left out.")
    course = begin(batch, base_model(settings, batch.language), settings, masking, progress)
    course.model.notes[:0] = notes
    learn_domains(course)
    learn_intent(course)
    learn_small_scorer(course, targets_of(course.annotated.batch, course.annotated.lines))
    _learn_on_networks(course)
    return course.model


def _origin(part: str, inherited: object, otherwise: str) -> str:
    return f"{part}: {'from the bundled model' if inherited else otherwise}."


def _converged(converged: bool) -> str:
    return "converged" if converged else "stopped before converging"


def learn_domains(course: Course) -> None:
    """Train the Class Speaker HMM, and count the words that BL-DD needs."""
    model, batch, settings = course.model, course.annotated.batch, course.settings
    course.progress("the Class Speaker HMM")
    counts = count_words(batch)
    spoken = np.diff(batch.call_tokens) > 0
    numbers = domain_numbers(batch.domains, counts.domains)[spoken]
    sizes = np.bincount(numbers[numbers >= 0], minlength=len(counts.domains))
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


def learn_intent(course: Course) -> None:
    """Train the CRF. The `intent` layer is then what CRFs say about calls that they did not see."""
    model, annotated, batch, fold = course.model, course.annotated, course.annotated.batch, course.fold
    (intent, known), base = intent_labels(batch), model.intent
    add_intent(annotated, base)
    if not intent.any():
        model.notes.append(_origin("Intent CRF (needs reason marks)", base, "not trained"))
        return
    course.progress("the intent CRF")
    model.intent, fit = train_intent(batch, intent, np.flatnonzero(known), course.vocabulary, course.settings, base)
    model.notes.append(
        f"Intent CRF: learned from {known.sum():,} calls with reason marks"
        f"{', starting from the bundled model' if base else ''}; {_converged(fit.converged)}."
    )
    for held in range(FOLDS if course.marked >= FEWEST_MARKED else 0):
        if len(others := np.flatnonzero(known & (fold != held))):
            crf, out = train_intent(batch, intent, others, course.vocabulary, course.settings, base)[0], fold == held
            annotated.intent[out[batch.call_of]] = crf.marginals(batch)[out[batch.call_of]]


def _compared(part: str, calls: int, loss: float, base_loss: float | None) -> tuple[bool, str]:
    """Return whether a retrained part beat the bundled one on held-out calls, and a note that says so."""
    if base_loss is not None and loss >= base_loss:
        return False, f"{part}: from the bundled model; on held-out calls, {calls:,} marked calls did not improve it."
    gain = "" if base_loss is None else f", against {base_loss:.4f} for the bundled model"
    return True, f"{part}: learned from {calls:,} marked calls; held-out loss {loss:.4f}{gain}."


def learn_small_scorer(course: Course, targets: Targets) -> None:
    """Train the scorer behind `fast`, and its status."""
    model, annotated, part = course.model, course.annotated, "Line scorer for fast"
    add_domains(annotated, model.domains)
    if course.marked < FEWEST_MARKED or not targets.values[:, :SCORED].any():
        model.notes.append(_origin(f"{part} (needs {FEWEST_MARKED} marked calls)", model.scorer, "not trained"))
    else:
        seed, progress = course.settings.seed, course.progress
        fitted = fit_scorer(annotated, targets, course.fold, course.vocabulary, model.scorer, seed, progress)
        better, note = _compared(part, course.marked, fitted.loss, fitted.base_loss)
        model.notes.append(note)
        if better:
            model.scorer = fitted.scorer
            model.scorer.calibration = calibrated(annotated, Scores(fitted.held_out), model.scorer)
    labels = status_labels(annotated.batch)
    if model.scorer and (labels >= 0).sum() >= FEWEST_MARKED:
        answers = fit_status(annotated, model.scorer.logits(annotated), labels, course.vocabulary, model.scorer.answers)
        model.scorer = msgspec.structs.replace(model.scorer, answers=answers)
        model.notes.append(f"Status for fast: learned from {(labels >= 0).sum():,} calls.")


def _network_sample(course: Course, coded: Ints) -> Ints:
    """Return as many calls as the network can read in a minute: those with marks first, then those with codes."""
    batch = course.annotated.batch
    marked = np.array([is_marked(call) for call in batch.calls])
    order = np.random.default_rng(course.settings.seed).permutation(np.flatnonzero(marked | (coded >= 0)))
    order = order[np.argsort(~marked[order], kind="stable")][:NETWORK_CALLS]
    words = np.diff(batch.call_tokens)[order]
    return np.sort(order[np.cumsum(words) - words < NETWORK_WORDS])


def _learn_on_networks(course: Course) -> None:
    """Fit heads on the frozen networks: corrections to the scorer behind `auto`, and the centre's codes."""
    model, batch, part = course.model, course.annotated.batch, "Line scorer and status for auto"
    names, coded = code_labels(batch.calls, course.settings.code_field)
    has_codes, adapts = len(names) > 1 and batch.language == "en", model.network and course.marked >= FEWEST_MARKED
    if model.network and not adapts:
        model.notes.append(_origin(f"{part} (needs {FEWEST_MARKED} marked calls)", model.network, ""))
    if not (adapts or has_codes):
        return
    course.progress("heads on the call network")
    chosen = _network_sample(course, coded)
    sample, fold = masked_batch([batch.calls[place] for place in chosen], course.masking), course.fold[chosen]
    annotated = pipeline.prepare(sample, model, model.network is not None, usable_cores(), keep_states=True)
    pipeline.score(annotated, model, "auto")
    if model.network and adapts:
        adapted = adapt(annotated, model.network, fold, course.vocabulary)
        better, note = _compared(part, sum(map(is_marked, sample.calls)), adapted.loss, adapted.base_loss)
        model.network = adapted.scorer if better else model.network
        model.notes.append(note)
    if has_codes:
        course.progress("codes")
        pipeline.score(annotated, model, "auto")
        pipeline.choose(annotated, model, "auto", budget_of(sample, Summarizing()))
        vectors = vectors_of(requests_of(annotated, summaries_of(annotated)))
        model.codes = fit_codes(
            names, coded[chosen], vectors, annotated.network and annotated.network.call_states, fold
        )
        model.notes.append(
            f"Codes: {len(names)} learned from {(coded[chosen] >= 0).sum():,} calls. A code needs {FEWEST_CALLS} calls."
        )
