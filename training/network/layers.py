"""MiniLM's encoder layers, written plainly so that they export to a small graph."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, HEADS = 384, 12
_DROPOUT = 0.1
_NAMES = {
    "mix": "attention.output.dense", "first_norm": "attention.output.LayerNorm", "widen": "intermediate.dense",
    "narrow": "output.dense", "second_norm": "output.LayerNorm",
}  # fmt: skip


def pretrained_weights() -> dict[str, Tensor]:
    """Download MiniLM."""
    return load_file(hf_hub_download(PRETRAINED, "model.safetensors"))


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], number: int) -> None:
        super().__init__()
        self.project, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH, 1e-12), nn.LayerNorm(WIDTH, 1e-12)
        prefix, state = f"encoder.layer.{number}", {}
        for part in ("weight", "bias"):
            state |= {f"{ours}.{part}": weights[f"{prefix}.{theirs}.{part}"] for ours, theirs in _NAMES.items()}
            state[f"project.{part}"] = torch.cat(
                [weights[f"{prefix}.attention.self.{name}.{part}"] for name in ("query", "key", "value")]
            )
        self.load_state_dict(state)

    def forward(self, states: Tensor, padding: Tensor | None) -> Tensor:
        heads = self.project(states).reshape(states.shape[0], -1, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
        queries, keys, values = heads.unbind()
        # PyTorch's own attention takes several times as long to train on a processor.
        affinities = (queries * (WIDTH // HEADS) ** -0.5) @ keys.transpose(2, 3)
        attended = (affinities if padding is None else affinities + padding).softmax(3) @ values
        states = self.first_norm(states + self.mix(attended.transpose(1, 2).flatten(2)))
        change = self.narrow(functional.gelu(self.widen(states)))
        return self.second_norm(states + change)


class Stack(nn.Module):
    """The lowest layers of MiniLM, from piece vectors to a state for each piece."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        weights = pretrained_weights()
        positions = (
            weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self.register_buffer("positions", positions)
        self.norm = nn.LayerNorm(WIDTH, 1e-12)
        self.norm.load_state_dict({part: weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")})
        self.layers = nn.ModuleList(Layer(weights, number) for number in range(layers))

    def forward(self, vectors: Tensor, present: Tensor | None = None) -> Tensor:
        """`vectors` is [text, piece, WIDTH], and `present` says which pieces are not padding."""
        states = functional.dropout(self.norm(vectors + self.positions[: vectors.shape[1]]), _DROPOUT, self.training)
        padding = None if present is None else torch.where(present, 0, -1e4)[:, None, None]
        for layer in self.layers:
            states = layer(states, padding)
        return states
