"""What is said and done in the demo's conversations."""

from typing import NamedTuple


class DemoToolCall(NamedTuple):
    name: str
    arguments: dict[str, str]
    result: dict[str, object]


SYSTEM_PROMPT = "You are an invented agent. Be brief, and say so when you are unsure. " * 300
_LISTING = "".join(f"{n}|station_{n:02} = read_buoy({n}, retries=3)\n" for n in range(1, 60))
TOOL_USES = (
    DemoToolCall(
        "terminal", {"command": "git status --short"}, {"output": " M README.md", "exit_code": 0}
    ),
    DemoToolCall("terminal", {"command": "make check"}, {"output": "41 passed", "exit_code": 0}),
    DemoToolCall("terminal", {"command": "make lint"}, {"output": "2 errors", "exit_code": 1}),
    DemoToolCall("read_file", {"path": "notes/stations.txt"}, {"content": _LISTING}),
    DemoToolCall("read_file", {"path": "README.md"}, {"content": _LISTING[:900]}),
    DemoToolCall(
        "search_files", {"pattern": "timeout"}, {"matches": ["client.py:14", "cli.py:80"]}
    ),
    DemoToolCall("patch", {"path": "client.py"}, {"success": True}),
    DemoToolCall(
        "web_search", {"query": "spring tides this weekend"}, {"results": ["Tide tables"]}
    ),
)
FOLLOW_UPS = (
    "Good. What else could go wrong?",
    "Can you check that once more?",
    "Go ahead, and keep it small.",
    "What would you do next?",
)
REASONING = "The cheapest check is to look at what is there before changing anything."
REPLIES = (
    "Done. I found **two** things:\n\n1. The timeout is 5 seconds, which is too short at night.\n"
    "2. Nothing tries again after a 503.\n\nI have fixed the first.",
    "That holds up. To see for yourself:\n\n```sh\nmake check\n```",
    "| Option | Effort | Risk |\n| --- | --- | --- |\n| Leave it | none | some |\n"
    "| Fix it now | an hour | little |\n\nI would fix it now.",
)
HEARTBEAT = "[Heartbeat — recurring instruction, fires every 30m]\nCheck that every buoy reports."
SUBAGENT_GOAL = "List the stations that sent no data this week"
SUMMARY = (
    "## Active task\n{title}\n\n## Done so far\n- Read the station list.\n- Raised the timeout.\n\n"
    "## Still to do\n- Try again after a 503."
)
