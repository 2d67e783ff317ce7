"""Invented samples of two earlier gateways: before an upgrade, and leaking after it."""

import math
import random
import time
from pathlib import Path

from hermes_watch.features.memwatch.store import TraceStore
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.units import HOUR_S

RUN_S = 6 * HOUR_S


def record_upgrade(state_dir: Path) -> None:
    store, rng, started_at = TraceStore(state_dir), random.Random(0), int(time.time()) - 3 * RUN_S
    for pid, version, leak_mb_per_hour in (40117, "0.16.0", 0), (44630, "0.19.0", 24):
        label = TraceLabel(pid, None, started_at, "gateway", DEFAULT_PROFILE, "hermes", version)
        writer = store.writer(label)
        for age_s in range(0, RUN_S - 60, 20):
            rss_mb = 190 - 70 * math.exp(-age_s / 300) + leak_mb_per_hour * age_s / HOUR_S
            writer.append(started_at + age_s, round(rng.gauss(rss_mb, 1) * 1024))
        started_at += RUN_S
