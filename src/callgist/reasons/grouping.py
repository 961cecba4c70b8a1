"""Groups requests: into saved groups where they fit, and the rest into new ones."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence

import numpy as np

from callgist.arrays import Floats, Ints
from callgist.errors import UsageError
from callgist.reasons.clusters import centre_of, find_centroids, nearest
from callgist.reasons.encoders import load_encoder, unit
from callgist.reasons.requests import Request
from callgist.reasons.results import Assignment, Group, Grouping
from callgist.reasons.saved import VERSION, SavedGroup, SavedGroups, load_groups, to_bytes, to_vector
from callgist.reasons.wording import TYPICAL, core, label_candidates

SAMPLE = 5000  # distinct requests that are clustered; the others join the nearest cluster
_EXAMPLES, _TYPICAL = 3, 40
_REACH = 0.3  # A request less similar than this to every saved group, and than their own members, is new.
_SUPPORT, _WORD_COST = 0.3, 0.012  # added to, and taken from, a label's similarity to its group
Place = str | os.PathLike[str]


class Grouper:
    """An encoder, and any saved groups. Both are opened at once, so that a mistake shows before the work."""

    def __init__(self, encoder: Place | None = None, using: Place | None = None, groups: int | None = None) -> None:
        if groups is not None and (using is not None or groups < 1):
            raise UsageError("Give a number of groups, from 1, or saved groups, but not both.")
        self.encoder, self.wanted = load_encoder(None if encoder is None else os.fspath(encoder)), groups
        self.known = load_groups(using, self.encoder.name) if using is not None else None

    def group(self, requests: Sequence[Request]) -> Grouping:
        """Return the same groups for the same requests, in whatever order they come."""
        cores = {text: core(text) for text in {request.text for request in requests} if text}
        # In the order of their hashes, any first few are a fair sample.
        texts = sorted(set(cores.values()), key=lambda text: hashlib.blake2b(text.encode(errors="replace")).digest())
        place = {text: number for number, text in enumerate(texts)}
        said: list[Counter[str]] = [Counter() for _ in texts]
        for request in requests:
            if request.text:
                said[place[cores[request.text]]][request.text] += 1
        language = Counter(request.language for request in requests).most_common(1)[0][0] if requests else "en"
        saved, member, similarity = self._cluster(texts)
        known = len(self.known.groups) if self.known else 0
        counts = np.array([own.total() for own in said], int)
        order = np.lexsort((-similarity, member))
        members = np.split(order, member[order].searchsorted(np.arange(1, len(saved.groups))))
        self._name(saved, known, members, counts, texts, language)

        # Groups with one label are one group, under the first one's number.
        first = {own.label.strip().casefold(): own for own in reversed(saved.groups)}
        merged = [first[own.label.strip().casefold()] for own in saved.groups]
        groups: dict[int, Group] = {}
        for number, (own, into) in enumerate(zip(members, merged, strict=False)):
            examples = [min(said[text]) for text in own[:_EXAMPLES]]
            saved.groups[number].examples = saved.groups[number].examples or examples
            if len(own):
                new = self.known is not None and all(into.group != old.group for old in self.known.groups)
                group = groups.setdefault(into.group, Group(into.group, into.label, 0, 0.0, examples, new))
                group.count += int(counts[own].sum())
                group.share = group.count / len(requests)
        assignments = []
        for text, _, _, summary in requests:
            found = merged[member[place[cores[text]]]] if text else None
            number, label = (found.group, found.label) if found else (None, None)  # type: ignore[assignment]
            assignments.append(Assignment(summary.id, number, label, text, summary.source))
        return Grouping(sorted(groups.values(), key=lambda own: (-own.count, own.group)), assignments, saved)

    def _cluster(self, texts: list[str]) -> tuple[SavedGroups, Ints, Floats]:
        """Return the known groups and then new ones, as yet unnamed; each text's place among them; and its fit."""
        groups, centre = (list(self.known.groups), self.known.centre) if self.known else ([], b"")
        member, similarity = np.full(len(texts), -1), np.zeros(len(texts), np.float32)
        if texts:
            vectors = self.encoder.encode(texts)
            centre = centre or to_bytes(centre_of(vectors, self.encoder.encode(TYPICAL)))
            vectors -= to_vector(centre)
            vectors = unit(vectors)
            if groups:
                member, similarity = nearest(vectors, np.array([to_vector(own.centroid) for own in groups]))
                member[similarity < np.array([own.reach for own in groups])[member]] = -1
            if len(rest := np.flatnonzero(member < 0)):
                centroids = find_centroids(vectors[rest[:SAMPLE]], self.wanted)
                own, similarity[rest] = nearest(vectors[rest], centroids)
                used, own = np.unique(own, return_inverse=True)
                member[rest] = len(groups) + own
                for number, centroid in enumerate(centroids[used]):
                    reach = min(_REACH, float(similarity[rest[own == number]].min()) - 0.01)
                    groups.append(SavedGroup(0, "", [], round(reach, 3), to_bytes(centroid)))
        saved = SavedGroups(format_version=VERSION, encoder=self.encoder.name, groups=groups, centre=centre)
        return saved, member, similarity

    def _name(
        self, saved: SavedGroups, known: int, members: Sequence[Ints], counts: Ints, texts: list[str], language: str
    ) -> None:
        """Number the new groups, largest first, and give each the phrase nearest its centroid that is free."""
        taken = {own.label.strip().casefold() for own in saved.groups[:known]}
        last = max((own.group for own in saved.groups[:known]), default=0)
        by_size = sorted(range(known, len(saved.groups)), key=lambda place: -counts[members[place]].sum())
        for number, place in enumerate(by_size, last + 1):
            group = saved.groups[place]
            support = label_candidates([texts[text] for text in members[place][:_TYPICAL]], language)
            labels = list(support)
            scores = unit(self.encoder.encode(labels) - to_vector(saved.centre)) @ to_vector(group.centroid)
            scores += [_SUPPORT * support[label] - _WORD_COST * len(label.split()) for label in labels]
            ranked = [labels[own] for own in np.argsort(-scores, kind="stable")]
            label = next((own for own in ranked if own.casefold() not in taken), f"{ranked[0]} ({number})")
            group.group, group.label = number, label[0].upper() + label[1:]
            taken.add(label.casefold())
