"""Notes when the question at hand was asked, by a request or by a check.

One answer rests on many collectors, which share their sources. A look at a source since the
question was asked is fresh enough, so that no source is read twice for it, however busy the agent.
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
