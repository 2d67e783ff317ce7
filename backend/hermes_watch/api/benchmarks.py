from typing import Annotated

from fastapi import Query

from hermes_watch.analysis.regressions import Benchmark
from hermes_watch.api.dependencies import HubArg
from hermes_watch.api.paging import Page, PagingArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.benchmarks import BENCHMARKS

router = new_router("/api/benchmarks")


class BenchmarkPage(Page[Benchmark]):
    pass


@router.get("")
def list_benchmarks(
    hub: HubArg,
    paging: PagingArg,
    scenario: Annotated[str | None, Query(description="Only this scenario's results.")] = None,
) -> BenchmarkPage:
    """Every result of `hermes-watch profile`, newest first."""
    [history] = hub.gather(BENCHMARKS, None).profiles
    page = paging.cut(
        (run for run in history.value if scenario in (None, run.scenario)),
        lambda run: (run.id,),
        descending=True,
    )
    return BenchmarkPage(**vars(page), problems=history.problems)
