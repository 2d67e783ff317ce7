"""Invented memory traces, like those of a TUI started with HERMES_TUI_DIAGNOSTICS=1."""

import json
import math
import random
from dataclasses import dataclass
from pathlib import Path

from hermes_watch.features.memwatch.store import trace_id
from hermes_watch.units import HOUR_S


@dataclass(frozen=True)
class Tui:
    pid: int
    started_at: int
    leak_mb_per_hour: float = 0
    mounts_rows: bool = False

    def append(self, home: Path, seconds: range, rng: random.Random) -> None:
        path = home / "logs" / "memwatch" / f"{trace_id(self.started_at, self.pid)}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.writelines(self._line(t, rng) for t in seconds)

    def _line(self, t: int, rng: random.Random) -> str:
        age_s = t - self.started_at
        warmth = 1 - math.exp(-age_s / 240)
        garbage_mb = 22 * (age_s % 170) / 170
        heap_mb = 34 + 38 * warmth + garbage_mb
        native_mb = 96 + 40 * warmth + self.leak_mb_per_hour * age_s / HOUR_S - garbage_mb / 2
        sample = {
            "t": t,
            "rss_kb": round((heap_mb + native_mb + rng.gauss(0, 0.4)) * 1024),
            "heap_used_kb": round((heap_mb + rng.gauss(0, 0.3)) * 1024),
            "external_kb": round((6 + 5 * warmth + rng.gauss(0, 0.1)) * 1024),
        }
        if self.mounts_rows:
            rows = round(30 + 55 * warmth + 14 * math.sin(age_s / 130) + 6 * math.sin(age_s / 23))
            sample |= {"mounted": rows, "peak_mounted": 105}
        return json.dumps(sample, separators=(",", ":")) + "\n"
