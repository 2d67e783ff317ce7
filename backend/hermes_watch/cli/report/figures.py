"""Formats money and time for the reports."""

from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hermes_watch.features.sessions.usage import Usage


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


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
