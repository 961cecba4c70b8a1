"""Infers who is the caller, the agent and the phone menu, where a call does not say."""

import msgspec
import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Bools, Floats, Ints, Ragged, offsets_of, owners, softmax, take_rows
from callgist.chain.crf import Crf, Examples, fit_crf, untrained
from callgist.chain.inference import Chain, Steps, viterbi
from callgist.text import flags as F
from callgist.text.grams import BUCKETS, words_and_pairs
from callgist.text.pack import Batch, Lines
from callgist.text.vocabulary import Vocabulary

_CHANGE_IN_UTTERANCE = 0.25  # the weight of a change of speaker between two lines of one unlabelled utterance
_SYSTEM_BIAS = 1.0  # Against calling a person a phone menu, whose words are never summarised.
_RECORDED = 0.85  # how sure the network must be that a person's line is a recording
_FLIP_LINES, _FLIP_REACH = 3, 3  # So many lines within so many of one must sound wrong, for its label to be.


class RoleModel(msgspec.Struct):
    vocabulary: Vocabulary
    crf: Crf

    def scores(self, batch: Batch, offsets: Ints) -> Floats:
        """Return each stretch of tokens' log evidence for each role."""
        return self.crf.scores(words_and_pairs(self.vocabulary.number(batch.forms), batch.tokens.word, offsets))


def cast_speakers(annotated: Annotated, model: RoleModel | None) -> None:
    """Give a role to each labelled speaker who has none, and set `unlabelled` for the rest, who stay unknown."""
    batch, lines = annotated.batch, annotated.lines
    annotated.unlabelled = batch.role == F.UNKNOWN
    if not annotated.unlabelled.any():
        return
    scores = _line_scores(batch, lines, model)
    role, labelled = batch.role.copy(), np.array([label is not None for label in batch.labels])[batch.speaker]
    for call in np.unique(batch.call_of[(role == F.UNKNOWN) & labelled]):
        part, inside = slice(*batch.offsets[call : call + 2]), slice(*lines.offsets[call : call + 2])
        speakers, first, which = np.unique(batch.speaker[part], return_index=True, return_inverse=True)
        totals = np.zeros((len(speakers), 3))
        np.add.at(totals, which[lines.utterance[inside] - part.start], scores[inside])
        named = labelled[part][first]
        if len(speakers) == 1:
            named &= _one_sided(scores[inside])  # A recogniser that cannot tell voices apart calls all "speaker 0".
        members = np.flatnonzero(named)[np.argsort(first[named])]
        roles = role[part][first]
        roles[members] = _cast(totals[members], roles[members], roles[~named])
        role[part] = roles[which]
    annotated.batch, annotated.lines = batch.with_roles(role), lines._replace(role=role[lines.utterance])
    annotated.unlabelled = role == F.UNKNOWN


def follow_turns(annotated: Annotated, model: RoleModel | None) -> None:
    """Give a role to each line that still has none, and to its utterance."""
    if annotated.unlabelled.any():
        lines = annotated.lines
        _set_line_roles(annotated, _decode(lines, _line_scores(annotated.batch, lines, model), model))


def follow_network(annotated: Annotated) -> None:
    """Give each line the role that the network hears, where it has none or its speaker's is plainly wrong."""
    assert annotated.network is not None
    stated, chances = annotated.lines.role, softmax(annotated.network.roles)
    annotated.heard_roles = True
    recorded = chances[:, F.SYSTEM] > _RECORDED
    overruled = (recorded | _flipped(annotated.lines, chances)) & (stated != F.SYSTEM)
    _set_line_roles(annotated, np.where((stated == F.UNKNOWN) | overruled, chances.argmax(axis=1), stated))


def _flipped(lines: Lines, chances: Floats) -> Bools:
    """Find the lines that sound like the other side's, among others that do. One alone may be an outbound call's."""
    doubtful = (lines.role < F.SYSTEM) & (chances[np.arange(len(chances)), lines.role % F.SYSTEM] < 0.5)
    before, call, place = offsets_of(doubtful), owners(lines.offsets), np.arange(len(doubtful))
    first = np.maximum(place - _FLIP_REACH, lines.offsets[call])
    stop = np.minimum(place + _FLIP_REACH + 1, lines.offsets[call + 1])
    return doubtful & (before[stop] - before[first] >= _FLIP_LINES)


def _set_line_roles(annotated: Annotated, role: Ints) -> None:
    batch, lines = annotated.batch, annotated.lines._replace(role=role.astype(np.int8))
    annotated.lines = lines
    annotated.batch = batch.with_roles(np.where(annotated.unlabelled, utterance_roles(batch, lines), batch.role))


def utterance_roles(batch: Batch, lines: Lines) -> Ints:
    """Return the role that says most of each utterance."""
    votes = np.zeros((len(batch.role), 3))
    np.add.at(votes, (lines.utterance, lines.role), np.diff(lines.tokens))
    # An utterance in which no line starts belongs to the line that runs through it.
    inside = np.maximum(lines.tokens[:-1].searchsorted(batch.tokens.offsets[:-1], "right") - 1, 0)
    spoken = np.diff(batch.tokens.offsets) > 0
    inherited = np.where(spoken, np.append(lines.role, F.CALLER)[inside], F.CALLER)
    return np.where(votes.any(1), votes.argmax(1), inherited).astype(np.int8)


def _line_scores(batch: Batch, lines: Lines, model: RoleModel | None) -> Floats:
    scores = model.scores(batch, lines.tokens) if model else np.zeros((len(lines.role), 3))
    scores[:, F.SYSTEM] -= _SYSTEM_BIAS
    return scores


def _one_sided(scores: Floats) -> bool:
    """Whether nearly all the evidence in a speaker's lines points to one side of the call."""
    lean = scores[:, F.CALLER] - scores[:, F.AGENT]
    return bool(abs(lean.sum()) >= 0.6 * abs(lean).sum())


def _cast(totals: Floats, known: Ints, unlabelled: Ints) -> Ints:
    """Give labelled speakers, in order of appearance, their roles: with two people, one of each side."""
    unknown = known == F.UNKNOWN
    roles = np.where(unknown, totals.argmax(axis=1), known)
    if (roles != F.SYSTEM).sum() < 2:
        unknown_systems = unknown & (roles == F.SYSTEM) & (len(roles) <= 2)
        roles[unknown_systems] = totals[unknown_systems, : F.SYSTEM].argmax(axis=1)
    # With no evidence, whoever speaks first has answered the phone.
    lean = totals[:, F.CALLER] - totals[:, F.AGENT] + 1e-6 * np.arange(len(roles))
    people = np.flatnonzero(unknown & (roles != F.SYSTEM))
    if len(people) and (roles != F.SYSTEM).sum() + (unlabelled < F.SYSTEM).sum() >= 2:
        for side, pick in ((F.CALLER, np.argmax), (F.AGENT, np.argmin)):
            if side not in roles and side not in unlabelled:
                roles[people[pick(lean[people])]] = side
    return roles


def _decode(lines: Lines, scores: Floats, model: RoleModel | None) -> Ints:
    """Decode the roles of unlabelled lines, which tend to change between utterances and hold within one."""
    fixed = np.flatnonzero(lines.role != F.UNKNOWN)
    scores[fixed] = -1e6 * (np.arange(3) != lines.role[fixed, None])
    within = np.where(np.eye(3), 1.0, _CHANGE_IN_UTTERANCE)
    between = np.exp(model.crf.transitions) if model else np.where(np.eye(3), 0.5, 1.0)
    chain = Chain(np.tile([0.9, 1.0, 1.0], (2, 1)), np.array([[within, between]] * 2))
    return viterbi(chain, scores, Steps(lines.offsets, (np.diff(lines.utterance, prepend=-1) > 0).astype(np.int8)))


def train_roles(batch: Batch, vocabulary: Vocabulary) -> RoleModel | None:
    """Learn from the calls whose roles are all known, if both sides speak in some."""
    unknown = np.bincount(batch.call_of[batch.role == F.UNKNOWN], minlength=len(batch.calls))
    utterances, offsets = take_rows(batch.offsets, np.flatnonzero(unknown == 0))
    if min(np.bincount(batch.role[utterances], minlength=2)[:2]) < 20:
        return None
    found = words_and_pairs(vocabulary.number(batch.forms), batch.tokens.word, batch.tokens.offsets)
    items, rows = take_rows(found.offsets, utterances)
    examples = Examples(Ragged(found.values[items], rows), batch.role[utterances].astype(np.int64), offsets)
    return RoleModel(vocabulary, fit_crf(examples, untrained(BUCKETS + len(vocabulary), 3), 3.0, 100).crf)
