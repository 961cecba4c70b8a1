"""Groups requests: into saved groups where they fit, and the rest into new ones."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from callgist.arrays import Floats, Ints, unit
from callgist.components.requests import TYPICAL, Request, core, request_vectors
from callgist.errors import ModelError, UsageError
from callgist.reasons.clusters import centre_of, find_centroids, nearest
from callgist.reasons.encoders import load_encoder
from callgist.reasons.labels import ranked_labels
from callgist.reasons.requests import Asked
from callgist.reasons.results import Assignment, Group, Grouping
from callgist.reasons.saved import VERSION, SavedGroup, SavedGroups, load_groups, to_bytes, to_vector

SAMPLE = 5000  # distinct requests that are clustered; the others join the nearest cluster
REACH = 0.4  # A request that is less similar than this to every group fits none.
LABEL_PULL = 0.5  # A group's centre moves towards its label, so that it holds the calls of which that is true.
_FEWEST, _FEWEST_AMONG = 3, 100  # Among so many requests, fewer than so many are not a group.
COHESION = 0.24  # Nor are those that are less alike than this.
_EXAMPLES, _LABELLED_FROM = 3, 80
_NO_GROUP = -1
Place = str | os.PathLike[str]


class _Distinct(NamedTuple):
    """The different requests, in the order of their hashes, so that any first few are a fair sample."""

    requests: list[Request]
    counts: Ints
    said: list[str]  # one way in which each was said
    place: dict[Request, int]  # of each request as it was said


class Grouper:
    """An encoder, and any saved groups. Both are opened at once, so that a mistake shows before the work."""

    def __init__(self, encoder: Place | None = None, using: Place | None = None, groups: int | None = None) -> None:
        if groups is not None and (using is not None or groups < 1):
            raise UsageError("Give a number of groups, from 1, or saved groups, but not both.")
        self.wanted, self.known = groups, load_groups(using) if using is not None else None
        self.encoder = load_encoder(os.fspath(encoder) if encoder else None, self.known.encoder if self.known else "")
        if self.known and self.known.encoder != self.encoder.name:
            raise ModelError(
                f"{using}: these groups were made with the encoder {self.known.encoder}, and this run uses "
                f"{self.encoder.name}. Pass the --encoder that made them."
            )

    def group(self, calls: Sequence[Asked]) -> Grouping:
        """Return the same groups for the same requests, in whatever order they come."""
        version = self.known.format_version if self.known else VERSION
        distinct = _distinct([call.request for call in calls if call.request], with_context=version > 1)
        saved = SavedGroups(
            format_version=version, encoder=self.encoder.name, groups=list(self.known.groups if self.known else ()),
            centre=self.known.centre if self.known else b"",
        )  # fmt: skip
        member: Ints = np.zeros(0, int)
        similarity: Floats = np.zeros(0)
        if distinct.requests:
            vectors = self._vectors(distinct.requests, saved)
            member, similarity = _into_saved(vectors, saved.groups)
            self._add_groups(vectors, distinct, saved, member, similarity)
        return _grouping(calls, distinct, saved, member, similarity, self.known)

    def _vectors(self, requests: list[Request], saved: SavedGroups) -> Floats:
        """Return the requests' vectors, less what all requests share, which is saved with the groups."""
        vectors = request_vectors(requests, self.encoder.encode)
        saved.centre = saved.centre or to_bytes(centre_of(vectors, self.encoder.encode(TYPICAL)))
        return unit(vectors - to_vector(saved.centre))

    def _add_groups(
        self, vectors: Floats, distinct: _Distinct, saved: SavedGroups, member: Ints, similarity: Floats
    ) -> None:
        """Cluster what fits no saved group, and enter the new groups in `saved` and `member`, largest first."""
        if not len(rest := np.flatnonzero(member == _NO_GROUP)):
            return
        centroids = find_centroids(vectors[rest[:SAMPLE]], self.wanted)
        labels = self._labels([distinct.requests[at].text for at in rest], vectors[rest], centroids, saved)
        if self.wanted is None:
            centroids = unit(centroids + LABEL_PULL * self._encode([ranked[0] for ranked in labels], saved))
        cluster, similarity[rest] = nearest(vectors[rest], centroids)
        fits = (similarity[rest] >= REACH) | (self.wanted is not None)
        sizes = np.bincount(cluster[fits], distinct.counts[rest[fits]], len(centroids))
        choosy = distinct.counts.sum() >= _FEWEST_AMONG and self.wanted is None
        for place in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
            members = rest[fits & (cluster == place)]
            if choosy and (sizes[place] < _FEWEST or _cohesion(vectors[members], distinct.counts[members]) < COHESION):
                continue
            member[members] = len(saved.groups)
            number = 1 + max((group.group for group in saved.groups), default=0)
            label = self._free_label(labels[place], saved, number)
            reach = min(REACH, float(similarity[members].min()) - 0.01)
            saved.groups.append(SavedGroup(number, label, [], round(reach, 3), to_bytes(centroids[place])))

    def _encode(self, labels: list[str], saved: SavedGroups) -> Floats:
        return unit(self.encoder.encode(labels) - to_vector(saved.centre))

    def _labels(self, texts: list[str], vectors: Floats, centroids: Floats, saved: SavedGroups) -> list[list[str]]:
        """Return each cluster's labels, truest first."""
        cluster, labels = nearest(vectors, centroids)[0], []
        for place, centroid in enumerate(centroids):
            members = np.flatnonzero(cluster == place)[:_LABELLED_FROM].tolist() or [np.argmax(vectors @ centroid)]
            said = [texts[at] for at in members]
            labels.append(ranked_labels(said, vectors[members], lambda phrases: self._encode(phrases, saved)))
        return labels

    def _free_label(self, ranked: list[str], saved: SavedGroups, number: int) -> str:
        """Return the best label that is free. New groups that share their very best one are one reason, and merge."""
        exact = self.wanted is not None
        taken = {_plain(group.label) for group in (saved.groups if exact else self.known.groups if self.known else ())}
        return next((label for label in ranked if _plain(label) not in taken), f"{ranked[0]} ({number})")


def _cohesion(vectors: Floats, counts: Ints) -> float:
    """Return the mean similarity of two members. Unlike that to the centre, it does not flatter a small group."""
    total, size = counts @ vectors, float(counts.sum())
    return float(total @ total - size) / (size * (size - 1))


def _plain(label: str) -> str:
    return label.strip().casefold()


def _distinct(requests: list[Request], with_context: bool) -> _Distinct:
    uses = Counter(requests)
    cores = {said: Request(core(said.text), core(said.context) * with_context) for said in uses}
    ordered = sorted(
        set(cores.values()), key=lambda request: hashlib.blake2b("".join(request).encode(errors="replace")).digest()
    )
    numbers = {request: number for number, request in enumerate(ordered)}
    counts, wordings = np.zeros(len(ordered), int), [""] * len(ordered)
    for said in sorted(uses, reverse=True):
        counts[numbers[cores[said]]] += uses[said]
        wordings[numbers[cores[said]]] = said.text
    return _Distinct(ordered, counts, wordings, {said: numbers[request] for said, request in cores.items()})


def _into_saved(vectors: Floats, groups: list[SavedGroup]) -> tuple[Ints, Floats]:
    """Return each request's place among the saved groups, if it is within its reach, and its similarity."""
    if not groups:
        return np.full(len(vectors), _NO_GROUP), np.zeros(len(vectors), np.float32)
    member, similarity = nearest(vectors, np.array([to_vector(group.centroid) for group in groups]))
    return np.where(similarity < np.array([group.reach for group in groups])[member], _NO_GROUP, member), similarity


def _grouping(
    calls: Sequence[Asked],
    distinct: _Distinct,
    saved: SavedGroups,
    member: Ints,
    similarity: Floats,
    known: SavedGroups | None,
) -> Grouping:
    """Count the groups. Those with one label are one group, under the first one's number."""
    first = {_plain(group.label): group for group in reversed(saved.groups)}
    merged = [first[_plain(group.label)] for group in saved.groups]
    old, groups = {group.group for group in known.groups} if known else None, dict[int, Group]()
    by_fit = np.lexsort((-similarity, member))
    bounds = member[by_fit].searchsorted(np.arange(len(merged) + 1))
    for group, into, start, stop in zip(saved.groups, merged, bounds, bounds[1:], strict=False):
        examples = list(dict.fromkeys(distinct.said[at] for at in by_fit[start:stop][: 10 * _EXAMPLES]))[:_EXAMPLES]
        group.examples = group.examples or examples
        if stop > start:
            counted = groups.setdefault(
                into.group, Group(into.group, into.label, 0, 0.0, examples, old is not None and into.group not in old)
            )
            counted.count += int(distinct.counts[by_fit[start:stop]].sum())
            counted.share = counted.count / len(calls)
    assignments = []
    for id, source, request in calls:
        place = member[distinct.place[request]] if request else _NO_GROUP
        number, label = (None, None) if place == _NO_GROUP else (merged[place].group, merged[place].label)
        assignments.append(Assignment(id, number, label, request.text if request else None, source))
    return Grouping(sorted(groups.values(), key=lambda group: (-group.count, group.group)), assignments, saved)
