"""Takes typed values out of records that people edit by hand, where a field can hold anything."""

import ast
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any, TypeVar

from hermes_watch.hermes.files import describe

# Database recovery can leave zeros and absurd numbers in time columns.
_EARLIEST_S = 10**8
_LATEST_S = 10**10

T = TypeVar("T")


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def as_map(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    """Hermes takes a single value wherever it takes a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_text(value: object) -> str | None:
    return None if value is None else describe(value).strip() or None


def as_names(value: object) -> list[str]:
    return [name for item in as_list(value) if (name := as_text(item))]


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < 2**63 and math.isfinite(value) else None


def as_count(value: object) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and number >= 0 else None


def as_epoch(value: object) -> float | None:
    seconds = as_number(value)
    return seconds if seconds is not None and _EARLIEST_S < seconds < _LATEST_S else None


def as_time(value: object) -> datetime | None:
    """Parses an ISO time. As in Hermes, one without an offset is in the system's local time."""
    if not isinstance(value, str):
        return None
    try:
        return datetime.fromisoformat(value).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


def encodable(value: Any) -> Any:
    """JSON escapes and file names can hold lone surrogates, which UTF-8 cannot carry."""
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()
    if isinstance(value, list) and value and isinstance(value[0], str):
        return [encodable(item) for item in value]
    return value


def as_id(value: object) -> str:
    """Damage can leave a NUL in an id, and SQLite's JSON functions would cut it off there."""
    return str(value).replace("\0", "\ufffd")


def as_literal(source: str) -> object:
    """Returns the value of a Python literal, or None for any other text."""
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(source)
    return None
