"""The demo's eventful turns: between them they have every kind of step, ending and activity."""

from collections.abc import Callable

from hermes_watch.demo import content
from hermes_watch.demo.content import DemoCall, Task
from hermes_watch.demo.turns import DemoContext, DemoConversation, Script

_RETRY_TEST = """\
def test_a_reload_is_waited_out(buoy_api):
    buoy_api.answer(503, then=200)
    assert fetch(14)["depth_m"] == 3.2
"""
_LOOKING = (
    DemoCall(
        "terminal",
        {"command": "journalctl -u tide-import --since yesterday | tail -40"},
        {"output": "02:00:04 HTTP 503 from the buoy API", "exit_code": 0},
        1,
    ),
    DemoCall("read_file", {"path": "importer/nightly.py"}, {"content": "1|import client\n"}),
    DemoCall("web_extract", {"urls": ["https://buoys.example/status"]}, {"results": []}, 3),
    DemoCall(
        "terminal",
        {"command": "pytest tests/test_import.py -x"},
        {"output": "1 failed, 17 passed", "exit_code": 1},
        9,
    ),
)
_MENDING = (
    DemoCall("write_file", {"path": "tests/test_reload.py", "content": _RETRY_TEST}, {"ok": True}),
    next(use for use in content.TOOL_USES if use.name == "patch"),
    DemoCall(
        "send_message",
        {"target": "discord:#support", "message": "Tonight's tides will be on time."},
        {"success": True},
        0.6,
    ),
)


def _begin(demo: DemoContext, task: Task) -> DemoConversation:
    conversation = DemoConversation(demo, task, content.MAIN_MODEL)
    conversation.start()
    return conversation


def _long_repair(demo: DemoContext) -> Script:
    chat = _begin(demo, task := Task("Why did the nightly import stop?", "cli", "tidewatch"))
    yield from chat.ask(task.title)
    yield from chat.run(_LOOKING[0], errors=[content.RATE_LIMITED] * 2)
    for use in _LOOKING[1:]:
        yield from chat.run(use)
    yield from chat.delegate()
    yield from chat.run_if_approved("rm -rf data/partial-import", answered_after_s=34)
    yield from chat.compact()
    for use in _MENDING:
        yield from chat.run(use)
    yield from chat.answer(content.REPLIES[0])
    yield 45
    yield from chat.ask("Now import the whole of last year again")
    yield from chat.run(content.TOOL_USES[0])
    yield from chat.interrupt(after_s=7)
    chat.end()


def _provider_outage(demo: DemoContext) -> Script:
    chat = _begin(demo, task := Task("Will it freeze tonight?", "telegram", None))
    yield from chat.ask(task.title)
    yield from chat.run(content.TOOL_USES[-1])
    yield from chat.give_up(content.OVERLOADED)


def free_disk_space(demo: DemoContext, answered_after_s: float) -> Script:
    chat = _begin(demo, task := Task("Free some space on the greenhouse Pi", "telegram", None))
    yield from chat.ask(task.title)
    usage = {"output": "9.1G /var/lib/greenhouse/photos", "exit_code": 0}
    yield from chat.run(DemoCall("terminal", {"command": "du -sh /var/lib/greenhouse/*"}, usage, 2))
    yield from chat.run_if_approved("rm -rf /var/lib/greenhouse/photos/2024", answered_after_s)
    is_done = answered_after_s < content.APPROVAL_TIMEOUT_S
    yield from chat.answer("That freed 4.2 GB." if is_done else "I had no answer, so I left it.")


# Each happened this many hours ago.
PAST: tuple[tuple[float, Callable[[DemoContext], Script]], ...] = (
    (0.2, _long_repair),
    (14, _provider_outage),
    (20, lambda demo: free_disk_space(demo, content.APPROVAL_TIMEOUT_S)),
)
