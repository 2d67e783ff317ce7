"""Reads and serves the history that `hermes-watch profile` keeps."""

from typing import Annotated

from fastapi import Query

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.core.sources import Source
from hermes_watch.features.benchmarks.regressions import Benchmark, with_deltas
from hermes_watch.features.benchmarks.store import BenchmarkHistory


def _sources(scope: Scope) -> list[Source]:
    return [Source(BenchmarkHistory(scope.core.store).latest)]


def _read(reading: Reading[list[Benchmark]]) -> list[Benchmark]:
    history = BenchmarkHistory(reading.scope.core.store)
    return reading.load(history.database.path, lambda _: with_deltas(history.results())) or []


BENCHMARKS = Collector("benchmarks", _sources, _read, max_age_s=60, per_profile=False)


router = new_router("/api/benchmarks")


class BenchmarkPage(Page[Benchmark]):
    pass


@router.get("")
def list_benchmarks(
    core: CoreArg,
    paging: PagingArg,
    scenario: Annotated[str | None, Query(description="Only this scenario's results.")] = None,
) -> BenchmarkPage:
    """Every result of `hermes-watch profile`, newest first."""
    [history] = core.gather(BENCHMARKS, None).profiles
    page = paging.cut(
        (run for run in history.value if scenario in (None, run.scenario)),
        lambda run: (run.id,),
        descending=True,
    )
    return BenchmarkPage(**vars(page), problems=history.problems)
