"""How long each page's requests take just after a write, to be compared between scales."""

import math
from collections.abc import Iterator
from functools import partial

from benchmarks.rig import (
    Rig,
    after_a_write_ms,
    elapsed_ms,
    long_conversation,
    median_of,
    print_table,
)
from tests.support.server import Server

REPEATS = 9
MOST_GROWTH = 2
_LIVE = "state=running&state=waiting_for_user&state=stalled"
_LISTS = (
    "/api/turns?sort=duration_s", "/api/turns?sort=cost_usd", "/api/turns?state=failed",
    f"/api/turns?{_LIVE}", "/api/activity?kind=command", "/api/activity?status=error",
)  # fmt: skip
_PROMPT = "/api/conversations/{conversation_id}/prompt"
TARGETS_MS = {
    "/api/search": 20,
    **dict.fromkeys(("/api/costs/change", "/api/costs/savings", _PROMPT), 100),
    **dict.fromkeys(("/api/turns", "/api/activity", *_LISTS), 30),
}
_at_scale_1: dict[str, float] = {}


def requests(server: Server) -> Iterator[tuple[str, str]]:
    """Yields a name and a URL for every route in the OpenAPI document, and for more costs."""
    examples = {
        "conversation_id": long_conversation(server),
        "session_id": long_conversation(server),
        "message_id": server.items(f"conversations/{long_conversation(server)}/messages")[0]["id"],
        "trace_id": max(server.items("memwatch"), key=lambda trace: trace["samples"])["id"],
        "skill_id": server.items("skills")[0]["id"],
        "turn_id": server.items("turns", conversation=long_conversation(server))[0]["id"],
        "activity_id": server.items("activity")[0]["id"],
        "job_id": server.items("cron")[0]["id"],
    }
    # An export of activity takes time for each row, so it is asked for the same rows at each scale.
    queries = {
        "search": "q=docker",
        "preview": "policy=fixed",
        "export": f"conversation={examples['conversation_id']}",
    }
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        if "get" in methods and all(p in examples for p in _names_in(methods["get"], "path")):
            limit = "limit=20&" * ("limit" in _names_in(methods["get"], "query"))
            query = queries.get(path.rpartition("/")[2], "")
            yield path, f"{path.format_map(examples)}?{limit}{query}"
    for by in "project", "conversation":
        yield f"/api/costs?by={by}", f"/api/costs?by={by}&limit=20"
    yield from ((url, f"{url}&limit=20") for url in _LISTS)


def _names_in(operation: dict[str, list[dict[str, str]]], place: str) -> list[str]:
    return [each["name"] for each in operation.get("parameters", ()) if each["in"] == place]


def routes(rig: Rig) -> None:
    def row(path: str, url: str) -> list[str]:
        first = elapsed_ms(server.http, url)
        warm = median_of(REPEATS, partial(elapsed_ms, server.http, url))
        written = median_of(REPEATS, partial(after_a_write_ms, rig, server.http, url))
        if rig.scale == 1:
            _at_scale_1[path] = written
        growth = written / _at_scale_1[path] if path in _at_scale_1 else None
        is_slow = written > TARGETS_MS.get(path, math.inf)
        mark = rig.judge(path, (growth or 0) <= MOST_GROWTH and not is_slow)
        figures = (f"{ms:.1f}" for ms in (first, warm, written))
        return [f"`{path}`{mark}", *figures, f"{growth:.1f}" if growth else ""]

    with rig.serve() as server:
        headings = ["Route", "First, ms", "Again", "After a write", "Times scale 1"]
        print_table(headings, (row(*request) for request in requests(server)))
