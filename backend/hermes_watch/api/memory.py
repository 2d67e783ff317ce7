from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, PagingArg, profile_order
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.memory import MEMORY, MemoryStore, Soul

router = new_router("/api/memory")


class MemoryPage(Page[MemoryStore]):
    souls: list[Soul]
    """The SOUL.md of each profile that has one."""


@router.get("")
def list_memory(hub: HubArg, profile: ProfileArg, paging: PagingArg) -> MemoryPage:
    """Each profile's two memory stores, with their entries and their fill."""
    found = hub.gather(MEMORY, profile)
    stores = (store for memory in found.values for store in memory.stores)
    page = paging.cut(stores, lambda store: (profile_order(store.profile), store.store))
    souls = [memory.soul for memory in found.values if memory.soul]
    return MemoryPage(**vars(page), problems=found.problems, souls=souls)
