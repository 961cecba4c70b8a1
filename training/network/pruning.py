"""Narrows the encoder's feed-forward layers, which hold two thirds of its weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from training.network.examples import Example
from training.network.fit import CallNetwork
from training.network.layers import Layer

_RIDGE = 1e-4  # of the units' mean variance
_DROPPED_AT_ONCE = 32


@torch.no_grad()
def prune(network: CallNetwork, examples: Sequence[Example], units: int) -> None:
    """Keep so many units in each layer, lowest first, so that each makes up for what the one below has lost."""
    for layer in network.eval().encoder.stack.layers:
        _narrow(layer, _activity(network, layer, examples), units)


def _activity(network: CallNetwork, layer: Layer, examples: Sequence[Example]) -> Tensor:
    """Return [piece, unit] for a layer's feed-forward units."""
    seen: list[Tensor] = []
    with layer.narrow.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].flatten(0, 1))):
        for example in examples:
            network([example])
    return torch.cat(seen)


def _narrow(layer: Layer, activity: Tensor, units: int) -> None:
    """Drop the units that the others can best stand in for, and refit the rest by least squares."""
    mean, covariance = activity.mean(0).double(), activity.T.cov().double()
    covariance += _RIDGE * covariance.diagonal().mean() * torch.eye(len(covariance))
    weight, kept = layer.narrow.weight.double(), torch.arange(len(covariance))
    while True:
        inverse = covariance[kept][:, kept].inverse()
        refitted = weight @ covariance[:, kept] @ inverse
        if len(kept) == units:
            break
        loss_without = refitted.square().sum(0) / inverse.diagonal()
        kept = kept[loss_without.topk(max(units, len(kept) - _DROPPED_AT_ONCE)).indices.sort().values]
    bias = layer.narrow.bias + weight @ mean - refitted @ mean[kept]
    layer.narrow.weight, layer.narrow.bias = nn.Parameter(refitted.float()), nn.Parameter(bias.float())
    layer.widen.weight, layer.widen.bias = nn.Parameter(layer.widen.weight[kept]), nn.Parameter(layer.widen.bias[kept])
