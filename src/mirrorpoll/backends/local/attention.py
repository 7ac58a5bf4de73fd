"""Attention for the tokens of many sequences packed into one row, over a cache of slots."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

Indices = NDArray[np.int64]

# Keys are padded to a multiple of the CPU's vector width. Sums over them then round the same way in
# any batch, and the matrix library compiles kernels for fewer shapes.
_KEY_MULTIPLE = 32


class Segment(NamedTuple):
    """Consecutive tokens of one sequence."""

    tokens: Sequence[int]
    slots: Sequence[int]  # the cache slots of the whole sequence so far, ending with these tokens'


class Layer(NamedTuple):
    """The shape of one layer's attention."""

    heads: int
    key_heads: int
    key_size: int
    value_size: int
    window: int | None


class Cache(NamedTuple):
    """One layer's keys and values, with a row for each key head of each slot."""

    keys: Tensor
    values: Tensor


class _Limits(NamedTuple):
    """How much goes into one block."""

    keys: int
    pairs: int  # of a query and a key
    padding: float  # padded work over useful work


# A processor wants blocks that stay in its cache. A GPU wants few calls.
_CPU_LIMITS = _Limits(keys=2**12, pairs=2**17, padding=1.2)
_GPU_LIMITS = _Limits(keys=2**16, pairs=2**24, padding=3.0)


class _Block(NamedTuple):
    """Segments of like size, padded to one shape by repeating their last query and key."""

    query_rows: Tensor  # (segments, heads, queries)
    key_rows: Tensor  # (segments, key heads, keys)
    mask: Tensor  # (segments, 1, queries, the last keys); every query sees the keys before those


class PackedAttention:
    """Attends to segments of like size together, in padded blocks.

    The blocks are laid out once for a forward pass, and serve all its layers of the same shape.
    """

    def __init__(
        self,
        segments: Sequence[Segment],
        layer: Layer,
        device: torch.device,
        dtype: torch.dtype,
        earlier: Sequence[Segment] = (),
    ) -> None:
        """`earlier` are the segments of the same pass that earlier lanes compute."""
        self._layer, self._device, self._dtype = layer, device, dtype
        starts = [0, *accumulate(len(segment.tokens) for segment in segments)]
        self._blocks: list[_Block] = []
        # Where the result for each token and head lies among the blocks' padded results
        places = np.empty((starts[-1], layer.heads), dtype=np.int64)
        offset = 0
        for members in _groups(segments, _CPU_LIMITS if device.type == "cpu" else _GPU_LIMITS):
            block = self._block([segments[m] for m in members], [starts[m] for m in members])
            self._blocks.append(block)
            results = offset + np.arange(block.query_rows.numel()).reshape(block.query_rows.shape)
            offset += results.size
            for member, own in zip(members, results, strict=True):
                places[starts[member] : starts[member + 1]] = own.T[: len(segments[member].tokens)]
        self._places = self._tensor(places.ravel())

        new = _new_slots(segments)
        # Equal prompts compute one slot twice. Two writes would race, so only the first is stored.
        slots, firsts = np.unique(new, return_index=True)
        own = ~np.isin(slots, _new_slots(earlier))
        slots, firsts = slots[own], firsts[own]
        repeats = len(slots) < len(new)
        self._stored = self._tensor(firsts) if repeats else slice(None)
        self._new_rows = self._tensor(
            _head_rows(slots if repeats else new, layer.key_heads).T.ravel()
        )

    def store(self, cache: Cache, key: Tensor, value: Tensor) -> None:
        """Cache the new tokens' keys and values, which are (tokens, key heads, size)."""
        for kept, new in ((cache.keys, key), (cache.values, value)):
            kept[self._new_rows] = new[self._stored].flatten(0, 1).to(self._dtype)

    def attend(
        self, cache: Cache, query: Tensor, scale: float | None, softcap: float | None
    ) -> Tensor:
        """Both the query and the result are (tokens, heads, size)."""
        scale = scale or self._layer.key_size**-0.5
        queries = query.flatten(0, 1).to(self._dtype)
        # On a processor, two plain products in bfloat16 take half the time of the fused kernel.
        fused = softcap is None and not (query.is_cpu and self._dtype == torch.bfloat16)
        results = []
        for number, (query_rows, key_rows, mask) in enumerate(self._blocks):
            # Heads that share a key head become further queries of it, so no key is copied twice.
            own = _take(queries, query_rows.view(*key_rows.shape[:2], -1))
            keys, values = _take(cache.keys, key_rows), _take(cache.values, key_rows)
            if fused:
                whole = self._whole_masks[number]
                result = scaled_dot_product_attention(own, keys, values, whole, scale=scale)
            else:
                result = _attend(own, keys, values, mask, scale, softcap)
            results.append(result.flatten(0, 2))
        result = torch.cat(results).index_select(0, self._places)
        return result.view(*query.shape[:2], -1)

    @cached_property
    def _whole_masks(self) -> list[Tensor]:
        """Each block's mask over all its keys and grouped heads, as the fused kernel wants it."""
        group = self._layer.heads // self._layer.key_heads
        return [
            pad(mask, (key_rows.shape[2] - mask.shape[3], 0)).repeat(1, 1, group, 1)
            for _, key_rows, mask in self._blocks
        ]

    def _block(self, segments: Sequence[Segment], starts: Sequence[int]) -> _Block:
        counts = np.array([[len(segment.tokens)] for segment in segments])
        lengths = np.array([[len(segment.slots)] for segment in segments])
        steps = np.minimum(np.arange(counts.max()), counts - 1)
        slots = np.empty((len(segments), _padded(lengths.max())), dtype=np.int64)
        for row, segment in zip(slots, segments, strict=True):
            row[: len(segment.slots)] = segment.slots
            row[len(segment.slots) :] = segment.slots[-1]
        return _Block(
            self._tensor(_head_rows(np.array(starts)[:, None] + steps, self._layer.heads)),
            self._tensor(_head_rows(slots, self._layer.key_heads)),
            self._mask(lengths - counts + steps, slots.shape[1]),
        )

    def _mask(self, positions: Indices, keys: int) -> Tensor:
        """Hide later keys, which include the padding, and keys outside the sliding window."""
        window = self._layer.window or keys
        first = 0 if window < keys else positions.min() // _KEY_MULTIPLE * _KEY_MULTIPLE
        behind = self._tensor(positions)[:, None, :, None] - self._tensor(np.arange(first, keys))
        mask = torch.zeros_like(behind, dtype=self._dtype)
        return mask.masked_fill_((behind < 0) | (behind >= window), -torch.inf)

    def _tensor(self, indices: Indices) -> Tensor:
        return torch.from_numpy(indices).to(self._device)


def _new_slots(segments: Sequence[Segment]) -> Indices:
    return np.array([slot for new, slots in segments for slot in slots[-len(new) :]], np.int64)


def _head_rows(places: Indices, heads: int) -> Indices:
    """From (..., tokens) to the (..., heads, tokens) rows of a table with a row per head."""
    return places[..., None, :] * heads + np.arange(heads)[:, None]


def _take(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.view(-1)).view(*rows.shape, -1)


def _attend(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float, softcap: float | None
) -> Tensor:
    """All are (segments, key heads, rows, size)."""
    segments, _, queries, masked = mask.shape
    scores = query.mul_(scale) @ key.mT
    if softcap is not None:
        scores = scores.div_(softcap).tanh_().mul_(softcap)
    scores.view(segments, -1, queries, key.shape[2])[..., -masked:].add_(mask)
    return torch.softmax(scores, -1, out=scores) @ value


def _padded(keys: int) -> int:
    return keys + -keys % _KEY_MULTIPLE


def _groups(segments: Sequence[Segment], limits: _Limits) -> Iterator[list[int]]:
    """Indices of segments that can be padded to one shape with little waste."""
    shapes = [(len(segment.tokens), _padded(len(segment.slots))) for segment in segments]
    members: list[int] = []
    useful = most_keys = 0
    for index in sorted(range(len(shapes)), key=shapes.__getitem__):
        queries, keys = shapes[index]
        all_keys = (len(members) + 1) * max(most_keys, keys)
        most_pairs = min(limits.pairs, limits.padding * (useful + queries * keys))
        if members and (all_keys > limits.keys or all_keys * queries > most_pairs):
            yield members
            members, useful, most_keys = [], 0, 0
        members.append(index)
        useful += queries * keys
        most_keys = max(most_keys, keys)
    yield members
