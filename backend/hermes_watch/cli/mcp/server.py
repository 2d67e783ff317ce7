"""Serves the questions as MCP tools."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from hermes_watch import __version__
from hermes_watch.cli.mcp.questions import QUESTIONS, Question, RefusalError
from hermes_watch.errors import SettingsError

if TYPE_CHECKING:
    from hermes_watch.settings import Settings

_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)

log = logging.getLogger(__name__)


def serve(settings: Callable[[], "Settings"]) -> None:
    # The home's secrets are known to the whole process, and only while one core is open.
    turn = asyncio.Lock()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(*each) for each in QUESTIONS.items()])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        async def in_turn() -> types.CallToolResult:
            async with turn:
                return await asyncio.to_thread(_result, settings, call.name, call.arguments or {})

        # A thread cannot be cancelled, so it must keep its turn when the client gives up.
        return await asyncio.shield(in_turn())

    # The SDK's higher-level server also declares resources and prompts. Hermes would add four
    # tools for those, and every model call would pay for them.
    server = Server(
        "hermes-watch", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def _tool(name: str, question: type[Question]) -> types.Tool:
    fields = question.model_json_schema()["properties"]
    properties = {
        field: {key: value for key, value in schema.items() if key != "title" and value != ""}
        for field, schema in fields.items()
    }
    schema = {"type": "object", "properties": properties}
    return types.Tool(
        name=name, description=question.__doc__, input_schema=schema, annotations=_READ_ONLY
    )


def _result(
    settings: Callable[[], "Settings"], name: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    if name not in QUESTIONS:
        return _refusal(f"There is no such tool. There are {', '.join(QUESTIONS)}.")
    try:
        # Models often send null for what they mean to leave out.
        question = QUESTIONS[name](**{k: v for k, v in arguments.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        return _refusal(f"{first['loc'][0]}: {first['msg']}.")
    # Hermes waits only briefly for the list of tools, so the features load at the first question.
    from hermes_watch.cli.mcp.answers import answer

    try:
        return _text(answer(settings(), question))
    except (RefusalError, SettingsError) as error:
        return _refusal(str(error))
    except Exception as error:
        # Its message could quote the home, and the home's secrets are no longer known.
        log.error("The tool %s failed with %s.", name, type(error).__name__)
        return _refusal(f"hermes-watch failed ({type(error).__name__}).")


def _text(text: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


def _refusal(reason: str) -> types.CallToolResult:
    return _text(reason, is_error=True)
