"""Holds the explanation of the bill, and the savings, against what the real Hermes spends.

Cron jobs run against a scripted model, which meters each call and so knows the true dollars. First
one cause is planted in each job. Then, for each kind of saving, the work is run, our own advice is
applied, and the same work is run again.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.rig import print_table
from hermes_watch.demo.files import iso, write
from hermes_watch.units import DAY_S
from tests.support.app import run_app
from tests.support.hermes import Hermes, install_hermes
from tests.support.homes import write_skill
from tests.support.model_server import run_model_server, tool_call
from tests.support.recording import PRICES, MeteredServer

CAUSE_TOLERANCE, SAVING_TOLERANCE = 0.10, 0.15
RUNS = 4
_PATIENCE_S = 900
# Like a real tokenizer, this finds more tokens in JSON than in prose. We assume four characters.
_TOKEN = re.compile(r" ?[A-Za-z]{1,8}| ?\d{1,3}|[^\w\s]{1,3} ?|\s+|\w")
_CACHE_BLOCK = 128
_SENTENCE = "Check the reading of station {} against the tide table before you publish it.\n"
# Hermes's scheduler runs as in the gateway, but without waiting for the jobs to come due.
_SCHEDULER = """
import json, sys, time
from cron import jobs, scheduler
order = json.loads(sys.argv[1])
for name, fields in order["jobs"].items():
    if known := jobs.resolve_job_ref(name):
        jobs.update_job(known["id"], fields)
    else:
        jobs.create_job(name=name, schedule="every 2h", deliver="local", **fields)
for names in order["rounds"]:
    time.sleep(3)  # Runs are told apart by their times.
    for name in names:
        jobs.trigger_job(name)
    scheduler.tick(verbose=False)
"""


class Plan(NamedTuple):
    """This is how the model behaves in the runs of one job."""

    calls: tuple[dict[str, Any], ...] = (tool_call("read_file", path="notes.md", limit=30),)
    answer: Callable[[], str] = lambda: "All is well."
    caches: bool = True


class PlannedServer(MeteredServer):
    """Each run starts with an empty cache, as it would hours after the one before."""

    def __init__(self) -> None:
        super().__init__()
        self.plans: dict[str, Plan] = {}
        self.usd: Counter[str] = Counter()
        self._made: Counter[str] = Counter()
        self._cached: dict[str, list[str]] = {}

    def answer(self, request: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        text = json.dumps([request.get("tools"), request["messages"]], ensure_ascii=False)
        job = next((name for name in self.plans if f"job:{name}." in text), next(iter(self.plans)))
        plan, prompt, read = self.plans[job], _TOKEN.findall(text.replace("\\n", "\n")), 0
        if not request.get("tools"):
            reply = {"content": "## Active Task\n" + _prose(100)}
        else:
            made = self._made[job]
            reply = plan.calls[made] if made < len(plan.calls) else {"content": plan.answer()}
            self._made[job] = (made + 1) * ("tool_calls" in reply)
            if made and plan.caches:
                shared = os.path.commonprefix([prompt, self._cached[job]])  # noqa: RUF071
                read = len(shared) // _CACHE_BLOCK * _CACHE_BLOCK
            self._cached[job] = prompt
        prices, output = PRICES[request["model"]], len(_TOKEN.findall(json.dumps(reply)))
        uncached = "cache_write" if "cache_write" in prices and plan.caches else "input"
        tokens = {uncached: len(prompt) - read, "cache_read": read, "output": output}
        self.usd[job] += sum(count * prices[kind] for kind, count in tokens.items()) / 1e6
        details = {"cached_tokens": read, "cache_write_tokens": tokens.get("cache_write", 0)}
        return reply, {
            "prompt_tokens": len(prompt),
            "completion_tokens": output,
            "total_tokens": len(prompt) + output,
            "prompt_tokens_details": details,
        }


class Spent(NamedTuple):
    since: float
    until: float
    usd: Counter[str]


class Recording:
    def __init__(self, home: Path, hermes: Hermes) -> None:
        self.home, self.hermes, self.plans = home, hermes, hermes.model.plans
        self._jobs: dict[str, dict[str, Any]] = {}
        hermes.configure(model={"default": "demo-large", **hermes.route})
        write(home.with_name("notes.md"), _prose(30))

    def set_job(self, name: str, plan: Plan | None = None, **fields: object) -> None:
        self.plans[name] = plan or self.plans.get(name, Plan())
        self._jobs[name] = {
            "prompt": f"Do the job:{name}.",
            "workdir": str(self.home.parent),
            **fields,
        }

    def run(self, rounds: list[list[str]]) -> Spent:
        """Each round runs the jobs that it names."""
        since, before = time.time(), Counter(self.hermes.model.usd)
        order = json.dumps({"jobs": self._jobs, "rounds": rounds})
        process = self.hermes.start("-c", _SCHEDULER, order, program="python", stdout=sys.stderr)
        if process.wait(_PATIENCE_S):
            raise SystemExit("Hermes's scheduler failed.")
        self._jobs = {}
        return Spent(since, time.time(), self.hermes.model.usd - before)

    def ask(self, route: str, since: float, until: float) -> list[dict[str, Any]]:
        with run_app(self.home, self.home.with_name("state")) as api:
            deadline = time.monotonic() + _PATIENCE_S
            while (page := api.get(route, since=iso(since), until=iso(until)))["problems"]:
                if time.monotonic() > deadline:
                    raise SystemExit(f"The home could not be read: {page['problems']}")
                time.sleep(0.2)
            return list(page["items"])

    def install_plugin(self) -> None:
        command = [sys.executable, "-m", "hermes_watch", "plugin", "install", "--home", self.home]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def apply(self, saving: dict[str, Any]) -> None:
        """Runs the saving's command, or else puts its setting into config.yaml."""
        if not saving["command"]:
            config = yaml.safe_load((self.home / "config.yaml").read_text())
            write(
                self.home / "config.yaml",
                yaml.safe_dump(config | yaml.safe_load(saving["setting"])),
            )
            return
        for command in saving["command"].split(" && "):
            process = self.hermes.start(*shlex.split(command)[1:], stdout=subprocess.DEVNULL)
            if process.wait(_PATIENCE_S):
                raise SystemExit(f"Hermes refused: {command}")


@contextmanager
def recording() -> Iterator[Recording]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve() / "hermes"
        home.mkdir()
        server = stack.enter_context(run_model_server(PlannedServer))
        yield Recording(home, Hermes(install_hermes(), home, server, stack))


def _prose(sentences: int) -> str:
    return "".join(map(_SENTENCE.format, range(sentences)))


def planted_causes() -> Iterator[tuple[str, float, float]]:
    """Each job is named for the cause that is planted in it. Yields our dollars, and the true."""
    with recording() as home:
        project = home.home.with_name("project")
        write(project / "AGENTS.md", _prose(10))
        write(project / "notes.md", _prose(30))
        others = ["prompt_size", "output_size", "cache", "price"]
        for name in "calls", *others:
            model = "demo-mini" if name in ("output_size", "price") else "demo-large"
            home.set_job(name, model=model, enabled_toolsets=["file", "terminal"])
        home.set_job("prompt_size", workdir=str(project), enabled_toolsets=["file"])
        before = home.run([["calls", *others], others, others])
        write(project / "AGENTS.md", _prose(400))
        home.plans["output_size"] = Plan(answer=lambda: _prose(150))
        home.plans["cache"] = Plan(caches=False)
        home.set_job("price", model="demo-large")
        after = home.run([["calls", *others]] * 3)
        until = max(after.until, 2 * after.since - before.since)
        changes = home.ask("costs/change", after.since, until)
    found = {(each["workload"], each["cause"]): each["delta_usd"] for each in changes}
    for name in "calls", *others:
        yield name, found.get((name, name), 0), after.usd[name] - before.usd[name]


def _toolsets_without_plugin(home: Recording) -> None:
    home.set_job("work")


def _toolsets(home: Recording) -> None:
    home.set_job("work")
    home.install_plugin()


def _context_file(home: Recording) -> None:
    home.set_job("work", enabled_toolsets=["file"])
    write(home.home.with_name("AGENTS.md"), _prose(500))
    home.install_plugin()


def _skills(home: Recording) -> None:
    for number in range(80):
        name = f"station-{number}"
        write_skill(home.home, name, f"name: {name}\ndescription: {_SENTENCE.format(number)}")
    plan = Plan((tool_call("skill_view", name="station-1"),))
    home.set_job("work", plan, enabled_toolsets=["skills"])
    write(home.home / "skills/.bundled_manifest", "station-1:0\n")
    home.install_plugin()


def _silent_job(home: Recording) -> Callable[[dict[str, Any]], None]:
    """There is news in every fourth run. The user's script can tell, once it is written."""
    answers = iter(["[SILENT]"] * (RUNS - 1) + ["A gale is coming."] * (RUNS + 1))
    home.set_job("work", Plan(answer=lambda: next(answers)), enabled_toolsets=["file"])
    count = home.home.with_name("count")

    def write_script(saving: dict[str, Any]) -> None:
        script = f"""
with open({str(count)!r}, "a") as file:
    file.write("x")
    print("There is news." if file.tell() == {RUNS} else {saving["setting"]!r})
"""
        write(home.home / "scripts" / saving["evidence"]["title"], script)

    return write_script


def _reading(home: Recording, large: int, small: int) -> None:
    """The job reads some files of about 3,000 tokens, and then some short ones."""
    for number in range(large + small):
        write(
            home.home.with_name(f"{number}.md"),
            f"{number}\n" + _prose(165 if number < large else 3),
        )
    reads = (tool_call("read_file", path=f"{n}.md", limit=2000) for n in range(large + small))
    home.set_job("work", Plan(tuple(reads)), enabled_toolsets=["file"])


def _long_conversation(home: Recording) -> None:
    _reading(home, 38, 48)


def _side_task(home: Recording) -> None:
    _reading(home, 26, 1)
    # A small window brings the compaction sooner.
    model = {"default": "demo-large", "context_length": 96_000, **home.hermes.route}
    home.hermes.configure(model=model)
    home.set_job("other", model="demo-mini", enabled_toolsets=["file"])
    home.run([["other"]])


class Trial(NamedTuple):
    kind: str
    prepare: Callable[[Recording], Callable[[dict[str, Any]], None] | None]
    """It can return what the user must do besides running the command."""
    runs: int = RUNS


TRIALS = {
    "unused_toolsets": Trial("unused_toolsets", _toolsets),
    "unused_toolsets without the plugin": Trial("unused_toolsets", _toolsets_without_plugin),
    "large_context_file": Trial("large_context_file", _context_file),
    "unused_skills": Trial("unused_skills", _skills),
    "silent_job": Trial("silent_job", _silent_job),
    "long_conversation": Trial("long_conversation", _long_conversation, runs=1),
    "costly_side_task": Trial("costly_side_task", _side_task, runs=1),
}


def tried_saving(trial: Trial) -> tuple[float, float]:
    """Returns the dollars that we predicted for the same work, and those that were saved."""
    with recording() as home:
        began, follow_up = time.time(), trial.prepare(home)
        before = home.run([["work"]] * trial.runs)
        savings = home.ask("costs/savings", began, before.until)
        if not (saving := next((s for s in savings if s["kind"] == trial.kind), None)):
            raise SystemExit(f"No {trial.kind} was among {[s['kind'] for s in savings]}.")
        if follow_up:
            follow_up(saving)
        home.apply(saving)
        after = home.run([["work"]] * trial.runs)
    months = (before.until - began) / (30 * DAY_S)
    return saving["monthly_alone_usd"] * months, before.usd.total() - after.usd.total()


def main() -> None:
    """The arguments choose among `causes` and the trials. By default all are run."""
    os.environ["TZ"] = "UTC"
    time.tzset()
    chosen, missed = sys.argv[1:] or ["causes", *TRIALS], []

    def row(name: str, ours: float, true: float, tolerance: float) -> list[str]:
        if abs(error := ours / true - 1) > tolerance:
            missed.append(name)
        return [name, f"${ours:.4f}", f"${true:.4f}", f"{error:+.1%}"]

    if "causes" in chosen:
        rows = (row(*each, CAUSE_TOLERANCE) for each in planted_causes())
        print_table(["Planted cause", "Named", "True", "Error"], rows)
    tried = (row(n, *tried_saving(t), SAVING_TOLERANCE) for n, t in TRIALS.items() if n in chosen)
    print_table(["Saving", "Predicted", "Saved", "Error"], tried)
    if missed:
        raise SystemExit(f"\nOutside the tolerance: {', '.join(missed)}")


if __name__ == "__main__":
    main()
