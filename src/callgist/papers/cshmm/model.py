"""Trains a Class Speaker HMM on calls with domains, and reads new calls with it."""

import msgspec
import numpy as np

from callgist.annotated import DomainReading
from callgist.arrays import Bools, Ints, Ragged, offsets_of
from callgist.chain.hmm import Hmm, Observations, infer, log_evidence, observe
from callgist.chain.inference import Steps, viterbi
from callgist.papers.cshmm import topologies
from callgist.papers.cshmm.counts import domain_numbers
from callgist.papers.cshmm.topics import fit_topics, known_words, label_utterances
from callgist.schema.names import ROLES
from callgist.settings import Emission, Training
from callgist.text.pack import Batch
from callgist.text.vocabulary import Vocabulary, storable_stems

# An utterance of n words counts as n ** (1 - _DAMPING) observations: its words are far from independent.
_DAMPING = 0.5


class Symbols(msgspec.Struct):
    """Turns utterances into what the HMM's states emit. Symbol 0 is an utterance with no content word."""

    stems: Vocabulary
    topics: np.ndarray  # [stem, topic] P(topic | word)
    emission: Emission
    speakers: list[str]

    @property
    def alphabet(self) -> int:
        return len(self.stems) + 1 if self.emission == "words" else self.topics.shape[1] + 1

    def words(self, batch: Batch) -> Ragged:
        """Return each utterance's content words."""
        number = self.stems.number(batch.word_stems)
        if self.emission == "words":  # Rare words share the last symbol: that they are rare says much.
            number[(number == 0) & (batch.stem >= 0)] = len(self.stems)
        return known_words(number, batch.tokens.word, batch.tokens.offsets)

    def voices(self, batch: Batch) -> Ints:
        """Return each utterance's speaker: by its label if that has states of its own, else by its role."""
        places = {speaker.casefold(): place for place, speaker in enumerate(self.speakers)}
        other = places.get("agent", 0)
        by_role = np.array([*(places.get(role, other) for role in ROLES), other], np.int8)[batch.role]
        named = {speaker: place for speaker, place in places.items() if speaker not in ROLES}
        by_label = np.array([named.get((label or "").casefold(), -1) for label in batch.labels], np.int8)
        return np.where(by_label[batch.speaker] < 0, by_role, by_label[batch.speaker])

    def observe(self, batch: Batch) -> Observations:
        """Return what each utterance emits."""
        steps, words = Steps(batch.offsets, self.voices(batch)), self.words(batch)
        if self.emission == "label":
            labels = label_utterances(self.topics, words)
            return observe(steps, Ragged(labels, np.arange(len(labels) + 1)), self.alphabet)
        values = words.values
        if self.emission == "mixture":
            values = (self.topics.argmax(axis=1) + 1).astype(np.int32)[values]
        lengths = np.diff(words.offsets)
        values = np.insert(values, words.offsets[:-1][lengths == 0], 0)
        lengths = np.maximum(lengths, 1)
        return observe(steps, Ragged(values, offsets_of(lengths)), self.alphabet, lengths**-_DAMPING)


class DomainModel(msgspec.Struct):
    symbols: Symbols
    hmm: Hmm
    domains: list[str]
    guesses: bool = True  # False for the bundled model, whose domains are not the user's

    @property
    def common(self) -> int:
        return self.hmm.emissions.shape[2] - len(self.domains)

    def read(self, batch: Batch) -> DomainReading:
        """Return each call's domain, and how particular to it each utterance is."""
        states = infer(self.hmm, self.symbols.observe(batch)).states[:, self.common :]
        domain = domain_numbers(batch.domains, self.domains)
        if self.guesses:
            for call in np.flatnonzero(np.diff(batch.offsets)).tolist():
                if not batch.calls[call].domain:
                    domain[call] = states[batch.offsets[call] : batch.offsets[call + 1]].sum(axis=0).argmax()
        given, uncommon = domain[batch.call_of], states.sum(axis=1)
        return DomainReading(domain, np.where(given < 0, uncommon, states[np.arange(len(given)), given]), uncommon)

    def decode(self, batch: Batch) -> Ints:
        """Return the domain that Viterbi gives each utterance; negative numbers are common states."""
        seen = self.symbols.observe(batch)
        return viterbi(self.hmm.chain, log_evidence(self.hmm, seen), seen.steps) - self.common

    def summary(self, batch: Batch, reading: DomainReading) -> Bools:
        """Return the paper's summary: the utterances given to the call's domain."""
        given = reading.domain[batch.call_of]
        return np.where(given < 0, reading.uncommon > 0.5, self.decode(batch) == given)


def train_domains(
    batch: Batch, stems: Vocabulary, domains: list[str], settings: Training
) -> tuple[DomainModel, topologies.Trained]:
    """Train on calls whose roles are known. Calls with no domain inform only the topics."""
    documents = known_words(stems.number(storable_stems(batch)), batch.tokens.word, batch.call_tokens)
    topics = fit_topics(documents, len(stems), settings.topics, settings.seed)
    symbols = Symbols(stems, topics, settings.emission, list(settings.speakers))
    seen, domain = symbols.observe(batch), domain_numbers(batch.domains, domains)
    calls = [seen.take(np.flatnonzero(domain == place)) for place in range(len(domains))]
    random, shape = np.random.default_rng(settings.seed), (len(settings.speakers), symbols.alphabet)
    particular = [topologies.speaker_hmms(part, (*shape, 1), random).hmm.emissions for part in calls]
    everything = seen.take(np.flatnonzero(domain >= 0))
    shared = topologies.speaker_hmms(everything, (*shape, settings.common_speakers), random)
    common = shared.hmm.emissions
    if settings.topology == "ergodic":  # Only its common states are trained by iterating.
        trained = shared._replace(hmm=topologies.connect([common, *particular]))
    else:
        trained = topologies.concatenate(common, particular, calls)
    hmm = topologies.allow_direct_moves(trained.hmm, common.shape[2]) if settings.direct_moves else trained.hmm
    return DomainModel(symbols, hmm, domains), trained
