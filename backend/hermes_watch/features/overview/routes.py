import time

from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.features.costs import SpendSum, querying_costs, spend_with
from hermes_watch.features.machines import Machine, MachinePoller, machines_of, misses_usage

router = new_router("/api/machines")


class MachinePage(SpendSum, Page[Machine]):
    """The sums are over this machine and the others, and null where the config names none."""


@router.get("")
def list_machines(core: CoreArg, paging: PagingArg) -> MachinePage:
    """The other machines in the config, as they last answered, and the spend of all together."""
    core.service(MachinePoller).note_shown()
    machines = machines_of(core)
    page = paging.cut(machines, lambda machine: (machine.name,))
    if not machines:
        return MachinePage(**vars(page), problems=[])
    with querying_costs(core, None) as query:
        total = spend_with(machines, query.totals, time.time())
    is_own_partial = not core.home.exists or misses_usage(query.problems)
    return MachinePage(
        **vars(page),
        **dict(total) | {"partial": total.partial or is_own_partial},
        problems=query.problems,
    )
