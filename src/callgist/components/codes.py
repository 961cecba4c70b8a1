"""Gives each call one of the centre's own codes: from a list that describes them, or as learned from its calls."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from callgist.annotated import Annotated
from callgist.arrays import Floats, Ints, offsets_of, softmax, unit
from callgist.components.requests import TYPICAL, Request, core, request_vectors
from callgist.components.scorers.large import linear
from callgist.network.requests import encode_requests

# Chosen on dstc11-insurance, with a share of its codes left off the list. A pair is for descriptions, and for examples.
SHARPNESS, FITS = (13.0, 15.5), (0.17, 0.32)  # the weight of a similarity, and the one at which "none" is as likely
NEAREST_SHARE = 0.25  # of a code's similarity that comes from its nearest text, and not from their mean
CENTRING = 0.8  # how much of what all requests share is taken out of each


class Coder(Protocol):
    @property
    def names(self) -> list[str]: ...

    def chances(self, vectors: Floats, call_states: Floats | None) -> Floats:
        """Return each call's probability of each code, and last of none."""


class Codebook(NamedTuple):
    names: list[str]
    vectors: Floats  # [text, dimension] each code's name, descriptions and examples
    offsets: Ints  # [code + 1]
    centre: Floats
    with_examples: bool

    def chances(self, vectors: Floats, call_states: Floats | None = None) -> Floats:
        requests, starts = unit(vectors.astype(float) - self.centre), self.offsets[:-1]
        to_mean = requests @ unit(np.add.reduceat(self.vectors, starts)).T
        similarity = to_mean + NEAREST_SHARE * (
            np.maximum.reduceat(requests @ self.vectors.T, starts, axis=1) - to_mean
        )
        none = np.full(len(requests), FITS[self.with_examples])
        return softmax(SHARPNESS[self.with_examples] * np.column_stack((similarity, none)))


def codebook_of(codes: dict[str, tuple[list[str], list[str]]]) -> Codebook:
    """Encode each code's descriptions and examples, and its name if that is made of words."""
    texts = []
    for name, (descriptions, examples) in codes.items():
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
        telling = re.search(r"[^\W\d]{4}", words) and words not in map(str.lower, descriptions)
        texts.append([words] * bool(telling or not descriptions + examples) + descriptions + list(map(core, examples)))
    vectors = encode_requests([text for listed in texts for text in listed]).astype(float)
    centre = CENTRING * np.vstack((vectors, encode_requests(TYPICAL))).mean(axis=0)
    with_examples = sum(bool(examples) for _, examples in codes.values()) > len(codes) / 2
    return Codebook(list(codes), unit(vectors - centre), offsets_of(list(map(len, texts))), centre, with_examples)


class LearnedCodes(msgspec.Struct):
    """Logistic regressions, from the request alone for `fast`, and with the call network's state for `auto`."""

    names: list[str]
    encoder: str  # checksums of what they were fitted on
    network: str | None
    by_request: np.ndarray  # [dimension + 1, code]
    by_call: np.ndarray | None  # [dimension + call state + 1, code]

    def chances(self, vectors: Floats, call_states: Floats | None) -> Floats:
        if call_states is None or self.by_call is None:
            logits = linear(vectors, self.by_request)
        else:
            logits = linear(np.hstack((vectors, call_states)), self.by_call)
        return np.pad(softmax(logits.astype(float)), ((0, 0), (0, 1)))


def vectors_of(requests: Sequence[Request | None]) -> Floats:
    """Return each call's request as a vector, or zeros where it has none."""
    vectors = request_vectors([request for request in requests if request])
    placed = np.zeros((len(requests), vectors.shape[1]), np.float32)
    placed[[request is not None for request in requests]] = vectors
    return placed


def codes_for(
    requests: Sequence[Request | None], coder: Coder, call_states: Floats | None = None
) -> list[tuple[str | None, float | None]]:
    """Return each call's code and the confidence in it. Only learned codes can fit a call that has no request."""
    chances, names = coder.chances(vectors_of(requests), call_states), [*coder.names, None]
    found = zip(requests, chances.argmax(axis=1).tolist(), chances.max(axis=1).round(3).tolist(), strict=True)
    learned = isinstance(coder, LearnedCodes)
    return [
        (names[code], sure) if names[code] and (request or learned) else (None, None) for request, code, sure in found
    ]


def add_codes(annotated: Annotated, requests: Sequence[Request | None], coder: Coder, by_network: bool) -> None:
    """Reads `network`, if that scored the calls. Sets `codes`."""
    annotated.codes = codes_for(
        requests, coder, annotated.network.call_states if by_network and annotated.network else None
    )
