from pydantic import Field

from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.memory.collector import MEMORY, MemoryStore, Soul

router = new_router("/api/memory")


class MemoryPage(Page[MemoryStore]):
    souls: list[Soul] = Field(description="The SOUL.md of each profile that has one.")


@router.get("")
def list_memory(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> MemoryPage:
    """Each profile's two memory stores, with their entries and their fill."""
    found = core.gather(MEMORY, profile)
    stores = (store for memory in found.values for store in memory.stores)
    page = paging.cut(stores, lambda store: (profile_order(store.profile), store.store))
    souls = [memory.soul for memory in found.values if memory.soul]
    return MemoryPage(**vars(page), problems=found.problems, souls=souls)
