"""The parts that findings' sentences, links and commands are made of."""

import re
import shlex
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.hermes.values import encodable
from hermes_watch.units import DAY_S, HOUR_S

if TYPE_CHECKING:
    from hermes_watch.features.sessions import Usage

_NAMED = 3


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def counted(count: int, is_cut: bool, one: str) -> str:
    """`is_cut` says that counting stopped early, or that the start of the record is gone."""
    return "at least " * is_cut + plural(count, one)


def duration(seconds: float) -> str:
    for unit, unit_s in ("day", DAY_S), ("hour", HOUR_S), ("minute", 60):
        if seconds >= 2 * unit_s:
            return plural(int(seconds // unit_s), unit)
    return plural(round(seconds), "second")


def clock_duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def size(size_bytes: float) -> str:
    megabytes = size_bytes / 2**20
    return f"{megabytes:,.0f} MB" if megabytes < 1024 else f"{megabytes / 1024:,.1f} GB"


def cost_text(usage: "Usage") -> str | None:
    """A trailing "+" says that some of the usage has no price."""
    more = "+" if usage.unpriced_tokens or usage.partly_priced_tokens else ""
    if not usage.cost_usd and usage.included_tokens:
        return f"included{more}"
    if not usage.cost_usd and usage.unpriced_tokens:
        return "unpriced"
    if usage.cost_usd is None:
        return None
    return dollars(usage.cost_usd) + more


def dollars(usd: float) -> str:
    return "<$0.0001" if 0 < usd < 0.0001 else f"${usd:,.{4 if 0 < usd < 0.01 else 2}f}"


def link(*path: str, **query: str | None) -> str:
    given = {name: encodable(value) for name, value in query.items() if value}
    route = "".join(f"/{quote(encodable(part), safe='')}" for part in path)
    return f"{route}?{urlencode(given)}" if given else route


def hermes(profile: str | None, *arguments: str) -> str:
    chosen = ("-p", profile) if profile and profile != DEFAULT_PROFILE else ()
    return shlex.join(("hermes", *chosen, *arguments))


def spreadsheet_text(text: str | None) -> str:
    """A spreadsheet would run a cell that starts like a formula, even a quoted one."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text or "")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
