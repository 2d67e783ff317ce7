"""How a feature makes its router, and the arguments that most routes take."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import HTTPConnection

from hermes_watch.core.core import INDEX_ATTEMPTS, Core
from hermes_watch.core.index import IndexLostError
from hermes_watch.core.model import Model
from hermes_watch.core.questions import one_question


class Error(Model):
    detail: str


class _Route(APIRoute):
    """Makes background work give way to the request, and asks again if the index is lost."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def answer_from_one_index(request: Request) -> Response:
            core: Core = request.app.state.core
            with core.scheduler.answering():
                for _ in range(INDEX_ATTEMPTS):
                    index = core.index
                    with suppress(IndexLostError), one_question():
                        response = await answer(request)
                        if not index.is_lost:
                            return response
            raise IndexLostError

        return answer_from_one_index


def new_router(prefix: str = "", include_in_schema: bool = True) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        include_in_schema=include_in_schema,
        route_class=_Route,
        responses={"4XX": {"model": Error, "description": "The request cannot be served."}},
        generate_unique_id_function=lambda route: route.name,
    )


async def _core(connection: HTTPConnection) -> Core:
    core: Core = connection.app.state.core
    return core


async def _profile(
    profile: Annotated[str | None, Query(description="One profile; all by default.")] = None,
) -> str | None:
    return profile or None


CoreArg = Annotated[Core, Depends(_core)]
ProfileArg = Annotated[str | None, Depends(_profile)]
