"""The history that `hermes-watch profile` keeps."""

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.sources import Source
from hermes_watch.features.benchmarks.regressions import Benchmark, with_deltas
from hermes_watch.features.benchmarks.store import BenchmarkHistory


def _sources(scope: Scope) -> list[Source]:
    return [Source(BenchmarkHistory(scope.core.store).latest)]


def _read(reading: Reading[list[Benchmark]]) -> list[Benchmark]:
    history = BenchmarkHistory(reading.scope.core.store)
    return reading.load(history.database.path, lambda _: with_deltas(history.results())) or []


BENCHMARKS = Collector("benchmarks", _sources, _read, max_age_s=60, per_profile=False)
