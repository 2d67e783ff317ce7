"""Lists and their cursors. A cursor names the last item, so new rows never repeat an old one."""

import base64
import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import gt, itemgetter, lt
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Query
from pydantic import TypeAdapter, ValidationError

from hermes_watch.collectors.conversations.ranking import Key, Ranked
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.model import Model
from hermes_watch.problems import Problem

MAX_LIMIT = 5000

T = TypeVar("T")
V = TypeVar("V")


class Page(Model, Generic[T]):
    items: list[T]
    total: int
    """Items on all pages."""
    next: str | None
    """Pass as `cursor` for the next page."""
    problems: list[Problem]
    """Sources that could not be read. The answer holds whatever else could."""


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

    @property
    def is_a_glance(self) -> bool:
        return not self.cursor and (self.limit or 0) <= 100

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
        rest = self._after_cursor(keyed, lt if descending else gt) if self.cursor else keyed
        shown = rest[: self.limit or default_limit]
        following = encode_cursor(shown[-1][0]) if len(rest) > len(shown) else None
        return Slice([item for _, item in shown], len(keyed), following)

    def cut_ranked(
        self,
        lists: Sequence[Ranked[T]],
        key: Callable[[T], Key],
        descending: bool,
        default_limit: int,
    ) -> Slice[T]:
        """Like `cut`, but it looks only at the items that can be on the page."""
        most, near = (self.limit or default_limit) + 1, []
        for ranked in lists:
            place = self._place_in(ranked, key, descending)
            span = slice(max(place - most, 0), place) if descending else slice(place, place + most)
            near += [ranked.item(each) for each in ranked.ids[span]]
        page = self.cut(near, key, descending, default_limit)
        return replace(page, total=sum(len(ranked.ids) for ranked in lists))

    def _place_in(self, ranked: Ranked[T], key: Callable[[T], Key], descending: bool) -> int:
        if not self.cursor:
            return len(ranked.ids) if descending else 0
        last, bisect = (
            tuple(decode_cursor(self.cursor)),
            bisect_left if descending else bisect_right,
        )
        try:
            return bisect(ranked.ids, last, key=lambda each: key(ranked.item(each)))
        except TypeError:
            raise bad_cursor() from None

    def _after_cursor(
        self, keyed: list[tuple[Any, T]], follows: Callable[[Any, Any], bool]
    ) -> list[tuple[Any, T]]:
        last = tuple(decode_cursor(self.cursor or ""))
        try:
            return [pair for pair in keyed if follows(pair[0], last)]
        except TypeError:
            raise bad_cursor() from None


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
