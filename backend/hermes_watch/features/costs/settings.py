"""The [prices] and [budgets] sections of the config."""

from typing import Annotated

from pydantic import Field

from hermes_watch.core.model import Section

_Rate = Annotated[float, Field(ge=0, le=1e9, strict=True)]


class ConfiguredPrice(Section):
    """US dollars per million tokens."""

    input: _Rate
    output: _Rate
    cache_read: _Rate | None = None
    cache_write: _Rate | None = None


class Budgets(Section):
    daily_usd: float | None = Field(None, gt=0, strict=True)
    monthly_usd: float | None = Field(None, gt=0, strict=True)
    warn_at_percent: float = Field(80, gt=0, le=100, strict=True)
    all_machines: bool = Field(False, strict=True)
