"""The values used most lately, shared between threads."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    def __init__(self, most: int, size_of: Callable[[V], int] = lambda _: 1) -> None:
        """A value larger than `most` is kept alone."""
        self._lock = threading.Lock()
        self._values: LRUCache[K, V] = LRUCache(most, lambda value: min(size_of(value), most))

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._values.get(key)

    def keep(self, key: K, value: V) -> V:
        with self._lock:
            self._values[key] = value
        return value
