"""The history that `hermes-watch profile` keeps."""

from hermes_watch.analysis.regressions import Benchmark, with_deltas
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.sources import Source
from hermes_watch.store.benchmarks import BenchmarkHistory


def _sources(scope: Scope) -> list[Source]:
    return [Source(BenchmarkHistory(scope.store.database).latest)]


def _read(reading: Reading[list[Benchmark]]) -> list[Benchmark]:
    history = BenchmarkHistory(reading.scope.store.database)
    return reading.load(history.database.path, lambda _: with_deltas(history.results())) or []


BENCHMARKS = Collector("benchmarks", _sources, _read, max_age_s=60, per_profile=False)
