"""Lays out the snapshot's charts, in a box of 100 by 100 with zero at the bottom."""

from collections.abc import Sequence
from typing import NamedTuple


class Bar(NamedTuple):
    x: float
    width: float
    height: float


def bars(values: Sequence[float]) -> list[Bar]:
    step, top = 100 / len(values), max(values) or 1
    return [
        Bar(round((place + 0.1) * step, 2), round(0.8 * step, 2), round(100 * value / top, 2))
        for place, value in enumerate(values)
    ]


def line(times: Sequence[float], values: Sequence[float], gaps: Sequence[Sequence[float]]) -> str:
    """Returns an SVG path that is broken at each gap."""
    span, top = times[-1] - times[0] or 1, max(values) or 1
    steps, before = [], None
    for time, value in zip(times, values, strict=True):
        point = f"{100 * (time - times[0]) / span:.2f},{100 - 100 * value / top:.1f}"
        is_joined = before is not None and not any(before <= start < time for start, _ in gaps)
        # A step of no length makes a lone sample show as a dot.
        steps.append(f"L{point}" if is_joined else f"M{point}h0")
        before = time
    return "".join(steps)
