"""Attention for tokens of many sequences packed into one row, over a cache of slots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


class Segment(NamedTuple):
    """Consecutive tokens of one sequence."""

    tokens: Sequence[int]
    slots: Sequence[int]  # of the whole sequence so far, these tokens' last


@dataclass(frozen=True)
class BlockLimits:
    """How much goes into one call of the attention kernel."""

    keys: int
    padding: float  # padded work over useful work


class _Block(NamedTuple):
    """Segments of like size, padded to one shape by repeating their last query and key."""

    rows: Tensor  # (segments, queries): places among the packed tokens
    positions: Tensor  # (segments, queries)
    slots: Tensor  # (segments, keys)


class PackedAttention:
    """One forward pass's layout, worked out once and used by every layer."""

    def __init__(self, segments: Sequence[Segment], limits: BlockLimits, device: torch.device):
        starts = [0, *accumulate(len(segment.tokens) for segment in segments)]
        self._new_slots = torch.tensor(
            [slot for tokens, slots in segments for slot in slots[-len(tokens) :]], device=device
        )
        self._blocks: list[_Block] = []
        # Where each packed token's result lies among the blocks' padded results
        places = np.empty(starts[-1], dtype=np.int64)
        offset = 0
        for members in _groups(segments, limits):
            block = _block([segments[m] for m in members], [starts[m] for m in members], device)
            self._blocks.append(block)
            for member in members:
                count = len(segments[member].tokens)
                places[starts[member] : starts[member] + count] = offset + np.arange(count)
                offset += block.rows.shape[1]
        self._places = torch.from_numpy(places).to(device)
        self._masks: dict[tuple[int | None, int], list[Tensor]] = {}

    def __call__(
        self,
        cache: Tensor,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        *,
        scale: float | None,
        window: int | None,
        softcap: float | None,
    ) -> Tensor:
        """Store one layer's new keys and values, then attend.

        `cache` is (slots, key heads, key size + value size). The others, and the result, are
        (tokens, heads, size).
        """
        heads, key_heads, size = query.shape[1], key.shape[1], key.shape[2]
        group = heads // key_heads
        cache.index_copy_(0, self._new_slots, torch.cat([key, value], -1).to(cache.dtype))
        query = query.to(cache.dtype)
        if (window, group) not in self._masks:
            self._masks[window, group] = [_mask(b, window, group, cache) for b in self._blocks]
        results = []
        for block, mask in zip(self._blocks, self._masks[window, group], strict=True):
            count, length = block.rows.shape
            past = cache.index_select(0, block.slots.view(-1)).unflatten(0, (count, -1))
            past = past.transpose(1, 2)
            # Heads that share a key head become further queries of it, so no key is copied twice.
            queries = query.index_select(0, block.rows.view(-1))
            queries = queries.view(count, length, key_heads, group, size).transpose(1, 2)
            result = _attend(
                queries.flatten(2, 3), past[..., :size], past[..., size:], mask, scale, softcap
            )
            result = result.unflatten(2, (length, group)).transpose(1, 2)
            results.append(result.reshape(count * length, heads, -1))
        return torch.cat(results).index_select(0, self._places).to(value.dtype)


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    scale: float | None,
    softcap: float | None,
) -> Tensor:
    if softcap is None:
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    scores = query @ key.mT * (scale or query.shape[-1] ** -0.5)
    scores = (scores / softcap).tanh() * softcap + mask
    result: Tensor = scores.softmax(-1, dtype=torch.float32).to(value.dtype) @ value
    return result


def _mask(block: _Block, window: int | None, group: int, like: Tensor) -> Tensor:
    """A key's place in its segment is its position, and padding lies after every query."""
    behind = block.positions[..., None] - torch.arange(block.slots.shape[1], device=like.device)
    hidden = behind < 0 if window is None else (behind < 0) | (behind >= window)
    mask = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
    return mask.repeat_interleave(group, 1)[:, None]


def _groups(segments: Sequence[Segment], limits: BlockLimits) -> Iterator[list[int]]:
    """Indices of segments that can be padded to one shape with little waste."""
    shapes = [(len(segment.tokens), len(segment.slots)) for segment in segments]
    members: list[int] = []
    useful = most_keys = 0
    for index in sorted(range(len(shapes)), key=shapes.__getitem__):
        queries, keys = shapes[index]
        padded_keys = (len(members) + 1) * max(most_keys, keys)
        wasteful = padded_keys * queries > limits.padding * (useful + queries * keys)
        if members and (wasteful or padded_keys > limits.keys):
            yield members
            members, useful, most_keys = [], 0, 0
        members.append(index)
        useful += queries * keys
        most_keys = max(most_keys, keys)
    yield members


def _block(segments: Sequence[Segment], starts: Sequence[int], device: torch.device) -> _Block:
    counts = np.array([[len(segment.tokens)] for segment in segments])
    lengths = np.array([[len(segment.slots)] for segment in segments])
    steps = np.minimum(np.arange(counts.max()), counts - 1)
    slots = np.empty((len(segments), lengths.max()), dtype=np.int64)
    for row, segment in zip(slots, segments, strict=True):
        row[: len(segment.slots)] = segment.slots
        row[len(segment.slots) :] = segment.slots[-1]
    arrays = (np.array(starts)[:, None] + steps, lengths - counts + steps, slots)
    return _Block(*(torch.from_numpy(array).to(device) for array in arrays))
