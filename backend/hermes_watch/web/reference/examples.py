"""Writes a shell command for each route, which works as it is on any home with such an item."""

import re
from dataclasses import dataclass

_RUN = "/api/cron/{job_id}/runs/{run_id}"
# An id that is not listed here is the `id` of the first item of the list at the path before it.
_ID_SOURCES = {
    (_RUN, "job_id"): ("/api/cron/runs?limit=1", "job_id"),
    (_RUN, "run_id"): ("/api/cron/runs?job=$job_id&limit=1", "id"),
}
_QUERIES = {
    "snooze_finding": "?hours=1",
    "list_sessions": "?running=true",
    "list_messages": "?view=context",
    "get_compaction_preview": "?budget_tokens=100000",
    "list_conversations": "?sort=risk&limit=5",
    "search_messages": "?q=error",
    "list_cron_runs": "?outcome=failed",
    "list_costs": "?by=model",
    "get_trace_series": "?points=100",
    "list_log_records": "?level=warning&limit=20",
}
_AUTHORIZATION = '"Authorization: Bearer $HERMES_WATCH_TOKEN"'


@dataclass(frozen=True)
class Examples:
    url: str
    """This is the server's address as the reader reached it, with the base path."""
    has_token: bool

    def request(self, operation_id: str, method: str, path: str) -> str:
        lines = []
        for found in re.finditer(r"/{(\w+)}", path):
            name, listing = found[1], f"{path[: found.start()]}?limit=1"
            listing, field = _ID_SOURCES.get((path, name), (listing, "id"))
            lines.append(f"{name}=$({self._curl(listing)} | jq -r '.items[0].{field} | @uri')")
        return "\n".join([*lines, self._curl(path + _QUERIES.get(operation_id, ""), method)])

    def listen(self, path: str) -> str:
        header = f" -H {_AUTHORIZATION}" * self.has_token
        return f'websocat "ws{self.url.removeprefix("http")}{path}"{header}'

    def _curl(self, path: str, method: str = "GET") -> str:
        # Without -g, curl takes the brackets of an IPv6 address for a pattern.
        options = ["-sg" if "[" in self.url else "-s"]
        if method != "GET":
            options.append(f"-X {method}")
        if self.has_token:
            options.append(f"-H {_AUTHORIZATION}")
        with_variables = re.sub(r"{(\w+)}", r"$\1", path)
        return f'curl {" ".join(options)} "{self.url}{with_variables}"'
