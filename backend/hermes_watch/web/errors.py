"""Every error is {"detail": "one sentence"}."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from hermes_watch.core.core import UnknownProfileError
from hermes_watch.core.routing import Error
from hermes_watch.core.store import StoreError
from hermes_watch.errors import SourceError


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid_request(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return _respond(422, f"{first['loc'][-1]}: {first['msg']}.")

    @app.exception_handler(UnknownProfileError)
    async def unknown_profile(_: Request, error: UnknownProfileError) -> JSONResponse:
        return _respond(404, str(error))

    @app.exception_handler(SourceError)
    async def unreadable_source(_: Request, error: SourceError) -> JSONResponse:
        """Refuses an answer that has no room for problems, and would mislead if partial."""
        source = "The state folder" if isinstance(error, StoreError) else "state.db"
        return _respond(503, f"{source}: {error}")

    @app.exception_handler(Exception)
    async def fault(_: Request, error: Exception) -> JSONResponse:
        return _respond(500, f"hermes-watch failed ({type(error).__name__}); its log has more.")


def _respond(status: int, detail: str) -> JSONResponse:
    return JSONResponse(Error(detail=detail).model_dump(), status)
