"""Which slot of the key-value cache holds which token."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

_ROOT = -1


@dataclass(slots=True)
class _Node:
    edge: tuple[int, int]  # the parent's slot, and the token
    holders: int = 0
    kept: bool = False


class PrefixTree:
    """One slot per token, shared by all the sequences that begin alike.

    A sequence is a path of slots, which it holds until it is released. A slot that nothing holds is
    freed at once, unless it was marked to be kept. Kept slots are evicted when room is needed,
    least recently used first.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._children: dict[tuple[int, int], int] = {}
        self._nodes: dict[int, _Node] = {}
        self._free: list[int] = []  # reused before fresh slots, whose memory is not yet touched
        self._idle: OrderedDict[int, None] = OrderedDict()  # children come before their parents
        self._reserved = 0

    @property
    def room(self) -> int:
        """Slots that are neither held nor reserved."""
        return self.capacity - len(self._nodes) + len(self._idle) - self._reserved

    def reserve(self, count: int) -> None:
        """Set aside room for as many calls of `append`. A negative count gives it back."""
        self._reserved += count

    def follow(self, path: list[int], tokens: Sequence[int]) -> None:
        """Extend `path` over as many of `tokens` as the tree already has."""
        for token in tokens[len(path) :]:
            slot = self._children.get((path[-1] if path else _ROOT, token))
            if slot is None or (slot in self._idle and not self.room):
                return
            self._hold(path, slot)

    def append(self, path: list[int], token: int) -> None:
        """Extend `path` by one token, out of reserved room."""
        self._reserved -= 1
        edge = (path[-1] if path else _ROOT, token)
        slot = self._children.get(edge)
        if slot is None:
            slot = self._children[edge] = self._vacant_slot()
            self._nodes[slot] = _Node(edge)
        self._hold(path, slot)

    def release(self, path: list[int], *, keep: bool = False) -> None:
        """Let go of `path`, and empty it."""
        while path:
            slot = path.pop()
            node = self._nodes[slot]
            node.holders -= 1
            node.kept |= keep
            if node.holders:
                continue
            if node.kept:
                self._idle[slot] = None
            else:
                self._remove(slot)

    def _hold(self, path: list[int], slot: int) -> None:
        self._idle.pop(slot, None)
        self._nodes[slot].holders += 1
        path.append(slot)

    def _vacant_slot(self) -> int:
        if len(self._nodes) == self.capacity:
            self._remove(self._idle.popitem(last=False)[0])
        return self._free.pop() if self._free else len(self._nodes)

    def _remove(self, slot: int) -> None:
        del self._children[self._nodes.pop(slot).edge]
        self._free.append(slot)
