"""A column of samples that gives the extremes of a long stretch without reading all of it."""

from array import array
from collections.abc import Callable, Sequence
from typing import TypeAlias

ABSENT = -1
_FAN = 8
_BLOCKS = (1, 8, 64, 512, 4096)

Integers: TypeAlias = "array[int]"
_Pick = Callable[[Sequence[int]], int]


def aligned(size: int) -> int:
    """`size`, rounded up so that stretches which start at its multiples are quick to read."""
    block = max(block for block in _BLOCKS if block == 1 or 2 * block <= size)
    return -(-size // block) * block


class Column:
    """Level n of `_lows` and `_highs` holds the extremes of each block of 8**n values."""

    def __init__(self) -> None:
        self.values = array("i")
        self._lows = [self.values, *(array("i") for _ in _BLOCKS[1:])]
        self._highs = [self.values, *(array("i") for _ in _BLOCKS[1:])]

    def arrays(self) -> list[Integers]:
        return [*self._lows, *self._highs[1:]]

    def write(self, start: int, values: list[int]) -> None:
        """Replaces everything from `start` on. Any hole before it is ABSENT."""
        if (hole := start - len(self.values)) > 0:
            start, values = start - hole, [ABSENT] * hole + values
        self.values[start:] = array("i", values)
        for level in range(1, len(_BLOCKS)):
            start //= _FAN
            lows = self._lows[level - 1][start * _FAN :].tolist()
            highs = self._highs[level - 1][start * _FAN :].tolist() if level > 1 else lows
            self._lows[level][start:] = _per_block(_lowest if ABSENT in lows else min, lows)
            self._highs[level][start:] = _per_block(max, highs)

    def lowest(self, start: int, stop: int) -> int:
        """ABSENT only if every value is."""
        level, first, last = self._blocks(start, stop)
        return _lowest(self._lows[level][first:last])

    def highest(self, start: int, stop: int) -> int:
        level, first, last = self._blocks(start, stop)
        return max(self._highs[level][first:last])

    def places_of_extremes(self, start: int, stop: int) -> tuple[int, int]:
        """The indexes of the lowest and the highest value."""
        level, first, last = self._blocks(start, stop)
        lows, highs = self._lows[level], self._highs[level]
        low, high = min(lows[first:last]), max(highs[first:last])
        low_at, high_at = lows.index(low, first), highs.index(high, first)
        for finer in reversed(range(level)):
            low_at = self._lows[finer].index(low, low_at * _FAN)
            high_at = self._highs[finer].index(high, high_at * _FAN)
        return low_at, high_at

    def _blocks(self, start: int, stop: int) -> tuple[int, int, int]:
        """The coarsest level whose blocks cover exactly this stretch, and their range in it."""
        edges = start if stop == len(self.values) else start | stop
        level = 0
        while level + 1 < len(_BLOCKS) and edges % _BLOCKS[level + 1] == 0:
            level += 1
        return level, start // _BLOCKS[level], -(-stop // _BLOCKS[level])


def _lowest(values: Sequence[int]) -> int:
    low = min(values)
    return min((v for v in values if v != ABSENT), default=ABSENT) if low == ABSENT else low


def _per_block(pick: _Pick, values: list[int]) -> Integers:
    return array("i", [pick(values[at : at + _FAN]) for at in range(0, len(values), _FAN)])
