"""Lists and their cursors. A cursor names the last item, so new rows never repeat an old one."""

import base64
import heapq
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from operator import gt, itemgetter, lt
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Query
from pydantic import Field, TypeAdapter, ValidationError

from hermes_watch.core.index import Tables, placeholders
from hermes_watch.core.model import Model, Problem
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.hermes.values import as_number, encodable

MAX_LIMIT = 5000

T = TypeVar("T")
V = TypeVar("V")
Key = tuple[Any, ...]


class Page(Model, Generic[T]):
    items: list[T]
    total: int = Field(description="Items on all pages.")
    next: str | None = Field(description="Pass as `cursor` for the next page.")
    problems: list[Problem] = Field(
        description="Sources that could not be read. The answer holds whatever else could."
    )


@dataclass(frozen=True)
class Slice(Generic[T]):
    items: list[T]
    total: int
    next: str | None

    def map(self, convert: Callable[[T], V]) -> "Slice[V]":
        return Slice([convert(item) for item in self.items], self.total, self.next)


@dataclass(frozen=True)
class Paging:
    limit: int | None
    cursor: str | None

    def cursor_as(self, shape: TypeAdapter[T]) -> T | None:
        """For a list that keeps more in its cursor than the key of its last item."""
        try:
            return shape.validate_python(decode_cursor(self.cursor)) if self.cursor else None
        except ValidationError:
            raise bad_cursor() from None

    def cut(
        self,
        items: Iterable[T],
        key: Callable[[T], Key],
        descending: bool = False,
        default_limit: int = 1000,
    ) -> Slice[T]:
        """Sorts by `key`, which must be unique and hold only numbers and strings."""
        keyed = sorted(((key(item), item) for item in items), key=itemgetter(0), reverse=descending)
        return self._page(keyed, len(keyed), descending, default_limit)

    def merge(self, lists: Iterable[Iterable[T]], key: Callable[[T], Key], total: int) -> Slice[T]:
        """Does what `cut` does for lists that are in descending order, and reads few items."""
        keyed = (((key(item), item) for item in own) for own in lists)
        merged = heapq.merge(*keyed, key=itemgetter(0), reverse=True)
        return self._page(merged, total, descending=True)

    def keys_from(
        self,
        tables: Tables,
        key: Sequence[str],
        rest_of_query: str,
        arguments: Sequence[object],
        descending: bool = False,
        default_limit: int = 1000,
    ) -> list[Key]:
        """For a list in the index: the keys that can be on this page, to be given to `cut`.

        `key` holds SQL expressions that are never NULL, and `rest_of_query` begins with FROM.
        """
        names = [f"key{place}" for place in range(len(key))]
        columns = ", ".join(f"{each} AS {name}" for each, name in zip(key, names, strict=True))
        last, follows = decode_cursor(self.cursor) if self.cursor else [], "1"
        if self.cursor:
            if len(last) != len(key) or not all(map(_is_sql_value, last)):
                raise bad_cursor()
            follows = f"({', '.join(names)}) {'<' if descending else '>'} ({placeholders(last)})"
        order = ", ".join(f"{name} {'DESC' if descending else 'ASC'}" for name in names)
        return tables.rows(
            f"SELECT * FROM (SELECT {columns} {rest_of_query}) WHERE {follows} "
            f"ORDER BY {order} LIMIT {min(self.limit or default_limit, 2**62) + 1}",
            *arguments,
            *last,
        )

    def _page(
        self,
        keyed: Iterable[tuple[Any, T]],
        total: int,
        descending: bool,
        default_limit: int = 1000,
    ) -> Slice[T]:
        limit = min(self.limit or default_limit, total)
        if self.cursor:
            last, follows = tuple(decode_cursor(self.cursor)), lt if descending else gt
            keyed = (pair for pair in keyed if follows(pair[0], last))
        try:
            rest = list(islice(keyed, limit + 1))
        except TypeError:
            raise bad_cursor() from None
        following = encode_cursor(rest[limit - 1][0]) if len(rest) > limit else None
        return Slice([item for _, item in rest[:limit]], total, following)


def _is_sql_value(value: object) -> bool:
    return encodable(value) == value if isinstance(value, str) else as_number(value) is not None


def profile_order(name: str) -> str:
    """For a sort key that puts the default profile first."""
    return "" if name == DEFAULT_PROFILE else name


def encode_cursor(key: tuple[Any, ...]) -> str:
    return base64.urlsafe_b64encode(json.dumps(key).encode()).decode().rstrip("=")


def decode_cursor(cursor: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(key := json.loads(base64.urlsafe_b64decode(f"{cursor}==")), list):
            return key
    raise bad_cursor()


def bad_cursor() -> HTTPException:
    return HTTPException(422, "cursor: use the `next` of the previous page, with the same query.")


async def _paging(
    limit: Annotated[
        int | None, Query(ge=1, le=MAX_LIMIT, description="The most items on a page.")
    ] = None,
    cursor: Annotated[
        str | None, Query(description="The `next` of the page before, with the same query.")
    ] = None,
) -> Paging:
    return Paging(limit, cursor)


PagingArg = Annotated[Paging, Depends(_paging)]
