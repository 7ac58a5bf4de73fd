"""From logits to probabilities and draws. Each row is independent of the others in its batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

_BLOCK = 256
_USUAL_NUCLEUS = 256


def shaped(logits: Tensor, temperature: float, top_p: float) -> Tensor:
    """Next-token probabilities after temperature and top-p. Temperature 0 is greedy."""
    if temperature == 0:
        return torch.zeros_like(logits).scatter_(-1, logits.argmax(-1, keepdim=True), 1.0)
    probabilities = (logits if temperature == 1 else logits / temperature).softmax(-1)
    if top_p >= 1:
        return probabilities
    probabilities *= probabilities >= _least_in_nucleus(probabilities, top_p)
    return probabilities.div_(probabilities.sum(-1, keepdim=True))


def _least_in_nucleus(probabilities: Tensor, top_p: float, among: int = _USUAL_NUCLEUS) -> Tensor:
    """The smallest probability among the fewest tokens that together reach `top_p`."""
    # Sorting a whole vocabulary costs more than a small model's forward pass, and is seldom needed.
    among = min(among, probabilities.shape[-1])
    top = probabilities.topk(among).values
    short_of = (top.cumsum(-1) < top_p).sum(-1, keepdim=True)
    least = top.gather(-1, short_of.clamp(max=among - 1))
    wide = short_of[:, 0] == among
    if among < probabilities.shape[-1] and wide.any():
        least[wide] = _least_in_nucleus(probabilities[wide], top_p, among * 16)
    return least


def draw(probabilities: Tensor, rngs: Sequence[np.random.Generator]) -> list[int]:
    """One token for each row, from that row's own generator.

    The largest probability over an exponential variate is an exact draw. Unlike a draw along the
    cumulative sum, it is not moved by the rounding that differs from batch to batch. Drawing a
    block of tokens first, then one inside it, needs hundreds of variates instead of one per token.
    """
    rows, size = probabilities.shape
    if size % _BLOCK:
        probabilities = torch.nn.functional.pad(probabilities, (0, -size % _BLOCK))
    blocks = probabilities.view(rows, -1, _BLOCK)
    variates = np.stack([rng.standard_exponential(blocks.shape[1] + _BLOCK) for rng in rngs])
    noise = torch.from_numpy(variates).float().to(blocks.device)
    block = (blocks.sum(-1) / noise[:, _BLOCK:]).argmax(-1)
    inside = (blocks[torch.arange(rows, device=block.device), block] / noise[:, :_BLOCK]).argmax(-1)
    return (block * _BLOCK + inside).tolist()
