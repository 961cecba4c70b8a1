"""Tunes MiniLM to tell customers' requests apart, on banking77 and clinc150."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from callgist.network.pieces import piece_table, pieces_of_text
from training.corpora import load
from training.network.export import export
from training.network.layers import WIDTH, Stack

_LAYERS, _STEPS, _KINDS_A_STEP, _RATE, _SCALE = 6, 420, 40, 4e-5, 16.0
_NAME_SHARE = 0.6  # of pairs whose second half is the kind's name, as a list of codes gives it
_OPENINGS = (
    "hi", "yeah hi", "um", "yes hello", "I'm calling because", "I was just wondering", "so basically",
    "I need some help,", "I've got a quick question,", "I was hoping you could help me,",
    "thanks for taking my call", "sorry to bother you but",
)  # fmt: skip
_CLOSINGS = ("please", "if that's possible", "can you help with that", "thanks", "and I'm not sure what to do", "today")


def _spoken(text: str, random: Random) -> str:
    """Say a typed request as a caller would."""
    words = text.split()
    if random.random() < 0.25:
        at = random.randrange(len(words))
        words.insert(at, random.choice(("um", "uh", "like", "you know", words[at])))
    opening, closing = (
        random.choice(_OPENINGS) * (random.random() < 0.4),
        random.choice(_CLOSINGS) * (random.random() < 0.2),
    )
    return " ".join((opening, *words, closing))


def _encode(stack: Stack, texts: list[str]) -> Tensor:
    rows = [torch.from_numpy(piece_table().embed(np.array(pieces_of_text(text)[:30], int))) for text in texts]
    present = torch.arange(max(map(len, rows))) < torch.tensor(list(map(len, rows)))[:, None]
    return functional.normalize((stack(pad_sequence(rows, True), present) * present[..., None]).sum(1))


def fit_requests(corpora: Path, progress: Callable[[str], None], steps: int = _STEPS) -> Stack:
    """Pull each request towards another of its kind, or its kind's name, and away from the step's other kinds."""
    torch.manual_seed(0)
    random, stack, corpus_kinds = Random(0), Stack(_LAYERS), []
    for name in ("banking77", "clinc150"):
        kinds = defaultdict(list)
        for call in load(corpora, f"requests/{name}"):
            kinds[str(call.marks.category).replace("_", " ").lower()].append(call.utterances[0].text)
        corpus_kinds.append(list(kinds.items()))
    optimiser = torch.optim.AdamW(stack.parameters(), fused=True)
    for step in range(steps):
        drawn = random.sample(corpus_kinds[0], _KINDS_A_STEP // 3) + random.sample(
            corpus_kinds[1], 2 * _KINDS_A_STEP // 3
        )
        requests = _encode(stack, [_spoken(random.choice(texts), random) for _, texts in drawn])
        by_name = random.random() < _NAME_SHARE
        similar = (
            _SCALE * requests @ _encode(stack, [name if by_name else random.choice(texts) for name, texts in drawn]).T
        )
        loss = sum(functional.cross_entropy(way, torch.arange(len(drawn))) for way in (similar, similar.T))
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 20, 1 - step / steps)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 50 == 0:
            progress(f"Step {step} of {steps}: loss {loss.item():.2f}.")
    return stack.eval()


def export_requests(stack: Stack, folder: Path) -> None:
    """Write the encoder."""
    export(stack, {"vectors": torch.zeros(1, 9, WIDTH)}, ["states"], 1, folder / "requests.onnx", small=True)
