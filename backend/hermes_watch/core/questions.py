"""Notes when the question at hand was asked, by a request or by a check.

One answer reaches the same collector by many ways. If it has looked at its sources since the
question was asked, that is fresh enough. A busy agent would otherwise have it read again each time.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_asked_at: ContextVar[float | None] = ContextVar("asked_at", default=None)


@contextmanager
def one_question() -> Iterator[None]:
    token = _asked_at.set(time.monotonic())
    try:
        yield
    finally:
        _asked_at.reset(token)


def asked_at() -> float:
    """Returns a time on the monotonic clock. Outside `one_question`, it is the present."""
    return _asked_at.get() or time.monotonic()
