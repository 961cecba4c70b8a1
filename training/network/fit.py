"""Fine-tunes the call network on every head at once."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from callgist.network.inputs import framed_hints, windows
from callgist.network.pieces import piece_table
from callgist.schema.names import FOLLOW_UP, OUTCOME, SECTIONS, STATUSES
from training.network.examples import UNSCORED, Example
from training.network.model import CATEGORIES, CallReader, Reading, WindowEncoder

_PIECES_A_STEP = 2600
_ENCODER_RATE, _HINT_RATE, _READER_RATE, _WARM_UP = 9e-5, 5e-4, 1.2e-3, 0.06
_WEIGHTS = {"lines": 0.25, "ranking": 0.5, "roles": 1.0, "flags": 0.6, "kinds": 0.035, "status": 0.7, "category": 0.2}
_SECTION_WEIGHTS = torch.tensor([1.0, 0.4, 1.3, 1.0])
_TERSE_NEGATIVE = 0.4  # An unmarked line of a terse call may be a fair answer too.
_EVERY_MARKED = 0.6
_FAIR_NEGATIVE = 0.15  # What will happen next often says how the call ended as well.


class CallNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.reader = WindowEncoder(), CallReader()

    def forward(self, examples: Sequence[Example]) -> Iterator[Reading]:
        states, words = self._encode(examples)
        lengths = torch.from_numpy(np.concatenate([np.diff(example.lines) for example in examples]))
        line_of = torch.repeat_interleave(lengths)
        empty, places = states.new_zeros(len(lengths), states.shape[1]), line_of[:, None].expand_as(states)
        means = empty.index_add(0, line_of, states) / lengths[:, None]
        pooled = torch.cat((means, empty.scatter_reduce(0, places, states, "amax", include_self=False)), 1)
        facts, lines = np.concatenate([e.facts for e in examples]), [len(e.facts) for e in examples]
        reading = self.reader(pooled, torch.from_numpy(facts), words, line_of, lines)
        sizes = {"kinds": [len(example.pieces) for example in examples], "status": 1, "category": 1, "call": 1}
        return map(Reading, *(head.split(sizes.get(name, lines)) for name, head in reading._asdict().items()))

    def _encode(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Return the encoder's two states for every piece. Short windows run apart, to spare their padding."""
        parts = [
            (example, slice(example.lines[rows.start], example.lines[rows.stop]))
            for example in examples
            for rows in windows(example.lines)
        ]
        sizes = np.array([part.stop - part.start for _, part in parts])
        results: dict[int, Tensor] = {}
        for group in np.array_split(np.argsort(sizes), min(3, len(parts))):
            members = [parts[place] for place in group]
            vectors = pad_sequence([torch.from_numpy(piece_table().embed(e.pieces[p])) for e, p in members], True)
            hints = pad_sequence([torch.from_numpy(framed_hints(e.hints[p])) for e, p in members], True)
            present = torch.arange(vectors.shape[1]) < torch.from_numpy(sizes[group])[:, None] + 2
            states, words = self.encoder(vectors, hints, present)
            rows = torch.cat((states, words), 2).unbind()
            results |= {place: row[1 : sizes[place] + 1] for place, row in zip(group, rows, strict=True)}
        joined = torch.cat([results[place] for place in range(len(parts))])
        return joined[:, : states.shape[2]], joined[:, states.shape[2] :]


def _ranking_loss(logits: Tensor, marked: Tensor) -> Tensor:
    """Return, for each column, -log of the marked lines' share of a softmax over the lines and "none"."""
    options = torch.cat((logits, torch.zeros_like(logits[:1])))
    right = torch.cat((marked, ~marked.any(0, keepdim=True)))
    return options.logsumexp(0) - options.masked_fill(~right, -1e4).logsumexp(0)


def _spread_loss(logits: Tensor, marked: Tensor) -> Tensor:
    """Return, for each column, the mean -log share of each marked line. Without it, only the easiest is learned."""
    return -(logits.log_softmax(0) * marked).sum(0) / marked.sum(0).clamp(min=1)


def loss_of(reading: Reading, example: Example) -> Tensor:
    """Add up the losses of the heads that the example has marks for."""
    draft, marked = example.draft, torch.from_numpy(example.sections)
    known = _SECTION_WEIGHTS * torch.tensor([name in draft.known for name in SECTIONS])
    trust = torch.where(marked, 1.0, _TERSE_NEGATIVE if draft.terse else 1.0)
    trust[:, OUTCOME] *= torch.where(marked[:, FOLLOW_UP] & ~marked[:, OUTCOME], _FAIR_NEGATIVE, 1.0)
    trust[:, FOLLOW_UP] *= torch.where(marked[:, OUTCOME] & ~marked[:, FOLLOW_UP], _TERSE_NEGATIVE, 1.0)
    each_line = functional.binary_cross_entropy_with_logits(reading.sections, marked.float(), trust, reduction="none")
    losses = {
        "lines": each_line.sum(0) @ known,
        "ranking": (_ranking_loss(reading.sections, marked) + _EVERY_MARKED * _spread_loss(reading.sections, marked))
        @ known,
        "roles": functional.cross_entropy(reading.roles, torch.from_numpy(example.roles)),
    }
    if "flags" in draft.known:
        losses["flags"] = _ranking_loss(reading.flags, torch.from_numpy(example.flags)).sum()
    if "personal" in draft.known:
        kinds = torch.from_numpy(example.kinds)
        losses["kinds"] = functional.cross_entropy(reading.kinds, kinds, ignore_index=UNSCORED, reduction="sum")
    if draft.status:
        status = torch.tensor([STATUSES.index(draft.status)])
        losses["status"] = functional.cross_entropy(reading.status, status, label_smoothing=0.05)
    if draft.category in CATEGORIES:
        losses["category"] = functional.cross_entropy(
            reading.category, torch.tensor([CATEGORIES.index(draft.category)])
        )
    return sum(_WEIGHTS[name] * loss for name, loss in losses.items())


def _steps(examples: list[Example], random: Random) -> list[list[Example]]:
    steps, size = [[]], 0
    for example in random.sample(examples, len(examples)):
        if size >= _PIECES_A_STEP:
            steps, size = [*steps, []], 0
        steps[-1].append(example)
        size += len(example.pieces)
    return steps


def fit(
    examples_for: Callable[[int], list[Example]], passes: int, seed: int,
    after_pass: Callable[[CallNetwork, str], None], network: CallNetwork | None = None, pace: float = 1.0,
) -> CallNetwork:  # fmt: skip
    """Train on freshly altered examples in each pass, at a rate that rises and then falls to zero.

    Given a `network`, go on from it. `pace` scales the rate.
    """
    torch.manual_seed(seed)
    network, random = network or CallNetwork(), Random(seed)
    encoder = network.encoder
    groups = {
        _ENCODER_RATE: list(encoder.stack.parameters()),
        _HINT_RATE: list(encoder.hints.parameters()),
        _READER_RATE: [*encoder.word.parameters(), *network.reader.parameters()],
    }
    optimiser = torch.optim.AdamW([{"params": members} for members in groups.values()], weight_decay=0.02, fused=True)
    for number in range(passes):
        network.train()
        steps, total = _steps(examples_for(number), random), 0.0
        for place, step in enumerate(steps):
            done = (number + (place + 1) / len(steps)) / passes
            for group, rate in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = pace * rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            loss = sum(map(loss_of, network(step), step))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 20.0)
            optimiser.step()
            total += loss.item()
        after_pass(network.eval(), f"Pass {number + 1} of {passes}: {len(steps)} steps, loss {total / len(steps):.2f}.")
    return network
