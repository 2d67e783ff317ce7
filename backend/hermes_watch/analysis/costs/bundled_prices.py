"""The prices that come with genai-prices. Its updater, which would go online, is never started."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from hermes_watch.hermes.catalogues import Rates, Tiers
from hermes_watch.hermes.clock import SLOT_S

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot

_DUMP = (
    "import pickle, sys; from genai_prices.data_snapshot import get_snapshot; "
    "pickle.dump(get_snapshot(), sys.stdout.buffer)"
)


@cache
def _snapshot() -> "DataSnapshot":
    """The data is a 2 MB Python module. Compiling it here would leave us 60 MB larger for good."""
    child = subprocess.run([sys.executable, "-P", "-c", _DUMP], stdout=subprocess.PIPE, check=True)
    snapshot: DataSnapshot = pickle.loads(child.stdout)
    return snapshot


def bundled_tiers(provider: str, model: str) -> Callable[[float | None], Tiers] | None:
    """A model's rates by time. Taken out once, since the library needs 0.5 ms for a sum."""
    try:
        _, listed = _snapshot().find_provider_model(model, None, provider, None)
    except LookupError:
        return None

    @lru_cache(maxsize=256)
    def in_slot(slot: float | None) -> Tiers:
        moment = datetime.now(UTC) if slot is None else datetime.fromtimestamp(slot * SLOT_S, UTC)
        return _tiers(listed.get_prices(moment))

    # A model that is listed with no rates may be free, or sold only by subscription.
    if in_slot(None)[0][1].input is None:
        return None
    return lambda at: in_slot(at and max(at, 0) // SLOT_S)


def _tiers(price: object) -> Tiers:
    given = {kind: getattr(price, f"{kind}_mtok", None) for kind in Rates._fields}
    # In this library a cached token with no rate of its own is an input token.
    for kind in "cache_read", "cache_write":
        given[kind] = given["input"] if given[kind] is None else given[kind]
    starts = {tier.start for rate in given.values() for tier in getattr(rate, "tiers", ())}
    return tuple(
        (start, Rates._make(_rate_above(rate, start) for rate in given.values()))
        for start in sorted({0, *starts})
    )


def _rate_above(rate: Any, start: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1]
    return None if rate is None else float(rate)
