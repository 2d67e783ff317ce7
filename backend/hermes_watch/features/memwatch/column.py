"""A column of samples gives the extremes of a long stretch without reading all of it."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from operator import indexOf
from typing import Generic, TypeAlias, TypeVar

ABSENT = -1
_FAN = 8
_BLOCKS = (1, 8, 64, 512, 4096)

Integers: TypeAlias = "array[int]"
S = TypeVar("S", bound=Sequence[int], covariant=True)
_Pick = Callable[[Sequence[int]], int]


def aligned(size: int) -> int:
    """Rounds `size` up, so that stretches which start at its multiples are quick to read."""
    block = max(block for block in _BLOCKS if block == 1 or 2 * block <= size)
    return -(-size // block) * block


class Extremes(Generic[S]):
    """Level n of `_lows` and `_highs` holds the extremes of each block of 8**n values."""

    def __init__(self, arrays: Iterator[S]) -> None:
        """Takes as many arrays as it needs from the iterator, in the order of `arrays()`."""
        self._lows = list(islice(arrays, len(_BLOCKS)))
        self.values = self._lows[0]
        self._highs = [self.values, *islice(arrays, len(_BLOCKS) - 1)]

    def arrays(self) -> list[S]:
        return [*self._lows, *self._highs[1:]]

    def lowest(self, start: int, stop: int) -> int:
        """Returns the lowest measured value, and ABSENT only if no value was measured."""
        level, first, last = self._blocks(start, stop)
        return _lowest(self._lows[level][first:last])

    def highest(self, start: int, stop: int) -> int:
        level, first, last = self._blocks(start, stop)
        return max(self._highs[level][first:last])

    def places_of_extremes(self, start: int, stop: int) -> tuple[int, int]:
        """Returns the indexes of the lowest and the highest value."""
        level, first, last = self._blocks(start, stop)
        lows, highs = self._lows[level], self._highs[level]
        low, high = min(lows[first:last]), max(highs[first:last])
        low_at, high_at = _place(lows, low, first, last), _place(highs, high, first, last)
        for finer in reversed(range(level)):
            low_at = _place(self._lows[finer], low, low_at * _FAN, (low_at + 1) * _FAN)
            high_at = _place(self._highs[finer], high, high_at * _FAN, (high_at + 1) * _FAN)
        return low_at, high_at

    def _blocks(self, start: int, stop: int) -> tuple[int, int, int]:
        """Returns the coarsest level whose blocks cover exactly this stretch, and their range."""
        edges = start if stop == len(self.values) else start | stop
        level = 0
        while level + 1 < len(_BLOCKS) and edges % _BLOCKS[level + 1] == 0:
            level += 1
        return level, start // _BLOCKS[level], -(-stop // _BLOCKS[level])


class Column(Extremes[Integers]):
    def __init__(self) -> None:
        super().__init__(array("i") for _ in count())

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


def _place(values: Sequence[int], value: int, start: int, stop: int) -> int:
    # A memoryview has no index() before Python 3.14.
    return start + indexOf(values[start:stop], value)


def _lowest(values: Sequence[int]) -> int:
    low = min(values)
    return min((v for v in values if v != ABSENT), default=ABSENT) if low == ABSENT else low


def _per_block(pick: _Pick, values: list[int]) -> Integers:
    return array("i", [pick(values[at : at + _FAN]) for at in range(0, len(values), _FAN)])
