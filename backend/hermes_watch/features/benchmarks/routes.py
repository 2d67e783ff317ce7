from typing import Annotated

from fastapi import Query

from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.features.benchmarks.collector import BENCHMARKS
from hermes_watch.features.benchmarks.regressions import Benchmark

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
