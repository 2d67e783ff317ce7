"""The warning that Hermes logs for each attempt at a model call that fails."""

import re
from dataclasses import dataclass

FAILED_ATTEMPT = "api call failed (attempt"

_FIELDS = re.compile(r" provider=(?P<provider>\S*) .*? summary=(?P<summary>.*)")
_STATUS = re.compile(r"(?:HTTP|Error code:) (\d{3})\b")
# Hermes answers these by compacting, and tries again.
_TOO_LONG = re.compile(r"context (?:length|window)|prompt is too long|HTTP 413", re.IGNORECASE)


@dataclass(frozen=True)
class ProviderError:
    at: float
    provider: str
    status: int | None
    summary: str


def parse_failed_attempt(message: str, at: float) -> ProviderError | None:
    """Returns None where the fault is not the provider's."""
    fields = _FIELDS.search(message)
    if not fields or _TOO_LONG.search(fields["summary"]):
        return None
    status = _STATUS.search(fields["summary"])
    return ProviderError(
        at, fields["provider"] or "unknown", int(status[1]) if status else None, fields["summary"]
    )
