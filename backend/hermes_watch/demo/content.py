"""What the demo's agent knows, says and does. All of it is invented, the prices too."""

import sys
from typing import NamedTuple


class DemoPrice(NamedTuple):
    provider: str
    input_usd: float
    """Prices are per million tokens, and 0 for a model that Hermes cannot price."""
    output_usd: float


MAIN_MODEL, LARGE_MODEL, SMALL_MODEL = "claude-sonnet-4-5", "claude-opus-4-5", "gpt-5-mini"
LOCAL_MODEL = "qwen3-coder"
PRICES = {
    MAIN_MODEL: DemoPrice("anthropic", 3, 15),
    LARGE_MODEL: DemoPrice("anthropic", 5, 25),
    SMALL_MODEL: DemoPrice("openai", 0.25, 2),
    LOCAL_MODEL: DemoPrice("custom", 0, 0),
}
MCP_SERVER = [sys.executable, "-c", "import sys; sys.stdin.read()"]
WINDOW_TOKENS = 200_000
APPROVAL_TIMEOUT_S = 600


class Task(NamedTuple):
    title: str
    source: str
    project: str | None


TASKS = (
    Task("Fix the flaky tide import test", "cli", "tidewatch"),
    Task("Add retries to the buoy client", "cli", "tidewatch"),
    Task("Why is the forecast page slow?", "tui", "tidewatch"),
    Task("Review the sensor calibration change", "cli", "greenhouse"),
    Task("Plot last month's soil moisture", "tui", "greenhouse"),
    Task("Move the blog to the new theme", "cli", "blog"),
    Task("Plan a weekend on the coast", "telegram", None),
    Task("Summarise today's saved articles", "telegram", None),
    Task("Compare two heat pump quotes", "telegram", None),
    Task("Answer the question in #support", "discord", None),
)
ASKERS = {"telegram": "Robin", "discord": "Harbour club / #support", "slack": "#on-call"}
LONG_TASK = Task("Keep an eye on the harbour buoys", "telegram", None)
WORK_TASKS = (
    Task("Draft the incident review", "slack", None),
    Task("Reconcile the invoice export", "cli", "billing"),
    Task("Upgrade the payment webhooks", "cli", "billing"),
)
# Each repository has a branch, a last commit, and perhaps uncommitted work.
REPOSITORIES = {
    "tidewatch": ("buoy-retries", "Retry buoy requests with backoff", True),
    "greenhouse": ("main", "Calibrate the east bed's sensor", False),
    "blog": ("new-theme", "Port the archive page", True),
    "billing": ("main", "Verify webhook signatures", False),
}
PROJECTS = {"tidewatch": "Tide forecasts from harbour buoys", "greenhouse": "Sensors and watering"}

SOUL = """\
# Demo agent

This is an **invented** home, made by `hermes-watch --demo`.

- Be brief, and say so when you are unsure.
- Run the tests before calling anything done.
- Ask before spending money or sending a message to someone new.
"""
MEMORIES = (
    "tidewatch runs on Python 3.12 with uv. `make check` runs what CI runs.",
    "The buoy API allows 60 requests a minute, and answers 503 during its nightly reload at 02:00.",
    "Releasing tidewatch:\n1. bump the version\n2. tag it\n3. watch the deploy's health check",
    "The greenhouse controller is a Raspberry Pi. Never restart it while a valve is open.",
    "Soil sensors read about 8% low below 10 °C; the correction is in calibrate.py.",
    "The blog builds with Hugo. Drafts live on branches, never on main.",
)
PASSING_MEMORIES = (
    "The tide import test is flaky because it depends on the local time zone.",
    "The forecast page makes one query per station; batch them.",
    "Buoy 14 has sent no water temperature since Tuesday.",
)
USER_FACTS = (
    "Prefers short answers, with the command first and the explanation after.",
    "Works in metric units and 24-hour time.",
    "Reads the tests first in a review, and wants small commits that each do one thing.",
    "Does not want to be messaged between 22:00 and 07:00 unless something is on fire.",
)
FACT_BY_HAND = "Is learning to sail."
WORK_MEMORIES = ("Invoices are exported on the first working day of each month.",)


class DemoSkill(NamedTuple):
    folder: str
    description: str
    uses: int | None
    origin: str = "agent"


SKILLS = (
    DemoSkill("devops/release-tidewatch", "Cut and verify a release of tidewatch.", 14),
    DemoSkill("devops/triage-ci", "Find out why a CI run failed, and suggest a fix.", 31),
    DemoSkill("github/code-review", "Review a pull request, tests first.", 22, "bundled"),
    DemoSkill("research/paper-search", "Search for papers and summarise them.", 6, "bundled"),
    DemoSkill("research/morning-digest", "Collect the news worth reading.", 30),
    DemoSkill("home/watering-plan", "Work out tomorrow's watering from the forecast.", 19),
    DemoSkill("data/plot-csv", "Draw a clear chart from a CSV file.", 8, "hub"),
    DemoSkill("media/transcribe", "Turn a voice note into text.", None, "bundled"),
    DemoSkill("writing/haiku", "Answer in seventeen syllables.", 0, "hub"),
    DemoSkill("devops/old-deploy", "Deploy over SSH, the old way.", 2),
    DemoSkill(".archive/fax-report", "Send a report by fax.", 0),
)
SKILL_BODY = """\
# {name}

{description}

## Steps

1. Check that nothing is half done:

   ```sh
   git status --short
   ```

2. Do the work in small steps, and **stop at the first surprise**.
3. Write down what changed.

| If | Then |
| --- | --- |
| A step fails twice | Ask before a third try |
| The result looks too good | Check it another way |
"""


class DemoJob(NamedTuple):
    name: str
    minutes: int
    """This is its period. If `hour` is set, it runs once a day at that hour instead."""
    response: str
    hour: int | None = None
    prompt: str | None = None
    """A job without a prompt is a script."""
    error: str | None = None
    """Its last few runs fail with this error."""
    paused: bool = False
    removed: bool = False
    missed: tuple[int, ...] = ()
    """This and the next two count runs back from the last."""
    timed_out: tuple[int, ...] = ()
    undelivered: tuple[int, ...] = ()
    is_watcher: bool = False
    """It has the costly model, seldom has news, and ran a third as often until a week ago."""


JOBS = (
    DemoJob("Buoy health check", 1, "14 of 14 buoys answered."),
    DemoJob(
        "Morning digest",
        1440,
        "**Three things today**\n\n1. High water is at 11:42, and it is a spring tide.\n"
        "2. The east bed is dry, so tonight's watering is longer.\n"
        "3. One pull request waits for your review.",
        hour=7,
        prompt="Collect what I should know this morning, in three lines.",
        undelivered=(2,),
    ),
    DemoJob(
        "Watering plan",
        1440,
        "| Bed | Minutes |\n| --- | --- |\n| East | 12 |\n| West | 6 |",
        hour=20,
        prompt="Work out tomorrow's watering from the forecast.",
    ),
    DemoJob(
        "Storm watch",
        120,
        "A gale is forecast for the harbour tonight.",
        prompt="Check the shipping forecast. Answer [SILENT] unless a gale is coming.",
        is_watcher=True,
    ),
    DemoJob("Back up the greenhouse logs", 360, "Copied 212 files.", missed=(5, 6, 7)),
    DemoJob(
        "Sync electricity prices",
        60,
        "Stored 24 prices.",
        error="RuntimeError: HTTP 502 from the price feed",
    ),
    DemoJob("Upload buoy photos", 180, "Uploaded 14 photos.", timed_out=(1, 4, 5, 8)),
    DemoJob("Frost warning", 1440, "No frost tonight.", hour=17, paused=True),
    DemoJob("Watch the ferry strike", 1440, "The ferries are running.", hour=6, removed=True),
)


class DemoCall(NamedTuple):
    name: str
    arguments: dict[str, object]
    result: dict[str, object]
    seconds: float = 0.1
    """It usually takes this long."""


_LISTING = "".join(f"{n}|station_{n:02} = read_buoy({n}, retries=3)\n" for n in range(1, 60))
_FETCH = "def fetch(buoy):\n    reply = get(url_of(buoy), timeout={})\n    return reply.json()"
_LONGER_TIMEOUT = {"old_string": _FETCH.format(5), "new_string": _FETCH.format(30)}
TOOL_USES = (
    DemoCall(
        "terminal", {"command": "git status --short"}, {"output": " M README.md", "exit_code": 0}
    ),
    DemoCall("terminal", {"command": "make check"}, {"output": "41 passed", "exit_code": 0}, 14),
    DemoCall("terminal", {"command": "make lint"}, {"output": "2 errors", "exit_code": 1}, 3),
    DemoCall("read_file", {"path": "notes/stations.txt"}, {"content": _LISTING}),
    DemoCall("read_file", {"path": "README.md"}, {"content": _LISTING[:900]}),
    DemoCall("search_files", {"pattern": "timeout"}, {"matches": ["client.py:14", "cli.py:80"]}),
    DemoCall("patch", {"path": "client.py", **_LONGER_TIMEOUT}, {"success": True}),
    DemoCall("web_search", {"query": "spring tides this weekend"}, {"results": ["Tide tables"]}, 2),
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
OVERLOADED, RATE_LIMITED = "HTTP 529: Overloaded", "HTTP 429: Too many requests"
HEARTBEAT = "[Heartbeat — recurring instruction, fires every 30m]\nCheck that every buoy reports."
SUBAGENT_GOAL = "List the stations that sent no data this week"
SUMMARY = (
    "## Active task\n{title}\n\n## Done so far\n- Read the station list.\n- Raised the timeout.\n\n"
    "## Still to do\n- Try again after a 503."
)
