from typing import Annotated

from fastapi import HTTPException, Query
from pydantic import Field, TypeAdapter

from hermes_watch.core.paging import Page, PagingArg, encode_cursor
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.conversations.query import querying_conversations
from hermes_watch.features.conversations.search import Hit, SearchTerms, search

router = new_router("/api/search")

MOST_QUERY_CHARS = 200
DEFAULT_LIMIT = 20

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_CURSOR = TypeAdapter(tuple[_Count, dict[str, _Count]])


class SearchPage(Page[Hit]):
    total_is_exact: bool = Field(
        description="If false, `total` counts the matches seen so far, and older messages may "
        "hold more."
    )


@router.get("")
def search_messages(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    q: Annotated[str, Query(max_length=MOST_QUERY_CHARS, description="Plain words.")],
) -> SearchPage:
    """Messages that hold every word, newest first. A page can be short, and still have a `next`."""
    if not (words := q.replace("\0", " ").split()):
        raise HTTPException(422, "q: give at least one word.")
    seen, places = paging.cursor_as(_CURSOR) or (0, None)
    with querying_conversations(core, profile) as query:
        results = search(query, SearchTerms(words), places, paging.limit or DEFAULT_LIMIT)
    seen += len(results.hits)
    return SearchPage(
        items=results.hits,
        total=seen + results.more_found,
        total_is_exact=results.exhausted,
        next=encode_cursor((seen, results.places)) if results.places else None,
        problems=query.problems,
    )
