"""Seeded memory traces of known shapes. The generator's shape is the label."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from hermes_watch.hermes.traces import Sample

STABLE = ("flat", "warm_up", "sawtooth", "step", "spike", "sleep_gap")
LEAKING = ("steady_leak", "stairs", "slow_leak", "late_leak", "leak_with_gap")
SHAPES = (*STABLE, *LEAKING, "short")
HOUR_S = 3600

Curve = Callable[[float], float]


@dataclass(frozen=True)
class Generated:
    samples: list[Sample]
    verdict: str
    leak_mb_per_hour: float | None


def generate(shape: str, seed: int) -> Generated:
    rng = random.Random(f"{shape} {seed}")
    duration_s = _duration_s(shape, rng)
    interval_s = rng.choice([s for s in (1, 1, 1, 2, 5, 15, 30, 60) if duration_s / s >= 30])
    where = rng.choice(("heap", "native", "unknown"))
    event, rate = _event(shape, duration_s, rng)
    warm_up, garbage = _warm_up(shape, duration_s, rng), _garbage(shape, duration_s, rng)
    base_mb, noise_mb = _between(rng, 60, 1500), _between(rng, 0.1, 4)
    wander = _wander(rng.choice((0, 0, 0.5, 1.5)), interval_s, rng)
    garbage_in_rss, heap_part = rng.uniform(0.3, 1), rng.uniform(0.6, 1) * (where == "heap")
    sleeps_at = duration_s * rng.uniform(0.2, 0.8) if "gap" in shape else math.inf
    sleep_s = _between(rng, 600, 12 * HOUR_S)
    samples = []
    for age_s in range(0, duration_s + 1, interval_s):
        warm, litter, grown = warm_up(age_s), garbage(age_s), event(age_s)
        rss = base_mb + warm + litter * garbage_in_rss + grown + wander() + rng.gauss(0, noise_mb)
        heap = 30 + warm / 2 + litter + grown * heap_part + rng.gauss(0, noise_mb / 2)
        t = 1_780_000_000 + age_s + (round(sleep_s) if age_s > sleeps_at else 0)
        samples.append(Sample(t, rss * 1024, None if where == "unknown" else heap * 1024))
    leak = "leak" if where == "unknown" else f"{where}_leak"
    verdict = "too_short" if shape == "short" else "stable" if shape in STABLE else leak
    return Generated(samples, verdict, rate)


def _between(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _duration_s(shape: str, rng: random.Random) -> int:
    low, high = {
        "short": (30, 590),
        "slow_leak": (6 * HOUR_S, 8 * HOUR_S),
        "late_leak": (3 * HOUR_S, 12 * HOUR_S),
        **dict.fromkeys(("steady_leak", "stairs", "leak_with_gap"), (1800, 8 * HOUR_S)),
    }.get(shape, (900, 8 * HOUR_S))
    return round(_between(rng, low, high))


def _event(shape: str, duration_s: int, rng: random.Random) -> tuple[Curve, float | None]:
    """What sets the shape apart, in MB by age, and the rate at which it leaks."""
    at, size_mb = duration_s * rng.uniform(0.15, 0.95), _between(rng, 20, 400)
    if shape == "step":
        takes_s = rng.choice((1, 1, duration_s * 0.02))
        return lambda age: size_mb * min(max((age - at) / takes_s, 0), 1), None
    if shape == "spike":
        half = min(duration_s * rng.uniform(0.005, 0.1), (duration_s - at) * 0.8)
        edge = rng.choice((1, 50))
        return lambda age: size_mb * min(max(edge * (1 - abs(age - at) / half), 0), 1), None
    if shape not in LEAKING:
        return lambda _: 0, None
    rate = rng.uniform(8, 12) if shape == "slow_leak" else _between(rng, 30, 1500)
    if shape == "stairs":
        count = rng.randint(4, 20)
        steps = [(n + rng.uniform(0.3, 1)) * duration_s / count for n in range(count)]
        step_mb = max(rate * duration_s / HOUR_S / count, 8)
        rate = step_mb * count * HOUR_S / duration_s
        return lambda age: step_mb * sum(step < age for step in steps), rate
    begins = duration_s * rng.uniform(0.3, 0.7) if shape == "late_leak" else 0
    return lambda age: rate * max(age - begins, 0) / HOUR_S, rate


def _warm_up(shape: str, duration_s: int, rng: random.Random) -> Curve:
    if shape == "flat":
        return lambda _: 0
    is_main = shape == "warm_up"
    size_mb = _between(rng, 50, 500) if is_main else rng.uniform(0, 100)
    takes_s = duration_s * (rng.uniform(0.05, 0.6) if is_main else rng.uniform(0.01, 0.2))
    if rng.random() < 0.3:
        return lambda age: size_mb * min(age / takes_s, 1)
    return lambda age: size_mb * (1 - math.exp(-3 * age / takes_s))


def _garbage(shape: str, duration_s: int, rng: random.Random) -> Curve:
    """Teeth of uneven length. Ages must be asked for in order."""
    if shape == "sawtooth":
        size_mb, period_s = _between(rng, 20, 200), _between(rng, 20, duration_s / 4)
    else:
        size_mb, period_s = rng.choice((0, rng.uniform(2, 40))), _between(rng, 10, 240)
    unevenness = rng.choice((0, 0.3))
    began, ends = 0.0, period_s

    def garbage(age: float) -> float:
        nonlocal began, ends
        while age >= ends:
            began, ends = ends, ends + period_s * rng.uniform(1 - unevenness, 1 + unevenness)
        return size_mb * (age - began) / period_s

    return garbage


def _wander(spread_mb: float, interval_s: int, rng: random.Random) -> Callable[[], float]:
    """Noise with a memory of some minutes."""
    kept, level = math.exp(-interval_s / _between(rng, 30, 600)), 0.0

    def wander() -> float:
        nonlocal level
        level = level * kept + rng.gauss(0, spread_mb * math.sqrt(1 - kept**2))
        return level

    return wander
