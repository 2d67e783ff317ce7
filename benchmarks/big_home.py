"""Build a large, synthetic Hermes home for benchmarks and stress tests.

    python -m benchmarks.big_home DEST [--scale 1] [--seed 1] [--end 2026-06-30]

Run it with a Python that has hermes-agent 0.19.0 installed. state.db is created by
Hermes's own SessionDB, so the schema, FTS tables and triggers are the real ones; the rows
are then inserted in bulk. The same seed, scale, size and end date give the same content.

Scale 1 is a heavy user's home: 2,000 sessions over 180 days, 100,000 messages and 20 memory
traces of 250,000 lines in all. These grow with --scale. The 3,090-message session, the
150 skills, the 30 cron jobs and the 30,000-file hermes-agent/ tree do not.

agent.log and its three rotated copies have a line for every call of the main model, and those
lines add up to the sessions' sums. Hermes logs no line for an auxiliary call. The lines for
turns and tools are there too, unless they would take a file past what hermes-watch reads.

Known strings: the word "zebrafinch" is in one message in 5,000, "docker" is common, and
the long session has the title "The long session". Prices are made up.
"""

import argparse
import itertools
import json
import os
import random
import sqlite3
import tempfile
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from benchmarks import log_lines

DAY = 86_400
DAYS = 180
SESSIONS = 2_000
MESSAGES = 100_000
LONG_SESSION = 3_090
TRACES = 20
TRACE_LINES = 250_000
SKILLS = 150
CRON_JOBS = 30
CRON_OUTPUTS = 40
TREE_FILES = 30_000
TREE_FOLDERS = 4_000
RARE_WORD = "zebrafinch"
LOG_FILES = ("agent.log.3", "agent.log.2", "agent.log.1", "agent.log")
# hermes-watch reads 64 MiB of each log file. The rest is room for the benchmark's own writes.
LOG_FILE_BYTES = 60 * 2**20
ERROR_LOG_LINES = 5_000
# With its default of 5 MiB, Hermes would rotate the oldest calls away as soon as it logged.
CONFIG = """\
model:
  default: claude-sonnet-4-5
  provider: anthropic
logging:
  max_size_mb: 64
"""

# name: (provider, dollars per million input tokens, per million output tokens, weight)
MODELS = {
    "claude-sonnet-4-5": ("anthropic", 3.0, 15.0, 45),
    "claude-opus-4-5": ("anthropic", 5.0, 25.0, 15),
    "gpt-5": ("openai", 1.25, 10.0, 20),
    "google/gemini-2.5-flash": ("openrouter", 0.3, 2.5, 12),
    "qwen3-coder": ("custom", 0.0, 0.0, 8),
}
AUXILIARY_MODEL = "google/gemini-2.5-flash"
SOURCES = {"cli": 50, "telegram": 22, "cron": 18, "discord": 7, "slack": 3}
TOOLS = {
    "terminal": 34, "read_file": 22, "search_files": 11, "patch": 10, "write_file": 6,
    "web_search": 5, "web_extract": 3, "skill_view": 3, "memory": 2, "todo": 2,
    "execute_code": 1, "delegate_task": 1,
}  # fmt: skip
COMMON_WORDS = """the to a and of in is for it that with file this on not error test run from
be import return if function we can config line path as use def self add check data build
docker server request value update python git commit failed user module output name type
cache database query token timeout deploy branch memory session install version"""
COUNTERS = (
    "api_call_count", "input_tokens", "output_tokens", "cache_read_tokens",
    "cache_write_tokens", "reasoning_tokens", "estimated_cost_usd",
)  # fmt: skip


class Text:
    """Cheap prose: slices of one corpus whose word frequencies follow Zipf's law."""

    def __init__(self, rng: random.Random, size: float) -> None:
        self.rng, self.size = rng, size
        syllables = [c + v for c in "bcdfghklmnprstvw" for v in "aeiou"]
        made_up = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(30_000)]
        words = COMMON_WORDS.split() + made_up
        picked = rng.choices(words, [1 / (i + 2) for i in range(len(words))], k=1_000_000)
        self.corpus = "\n".join(" ".join(picked[i : i + 12]) for i in range(0, len(picked), 12))

    def exact(self, length: int) -> str:
        start = self.corpus.index(" ", self.rng.randrange(len(self.corpus) - length - 200)) + 1
        return self.corpus[start : start + length]

    def line(self, length: int) -> str:
        return " ".join(self.exact(length).split())

    def skewed(self, median: int, sigma: float) -> str:
        length = median * self.size * self.rng.lognormvariate(0, sigma)
        return self.exact(min(100_000, 2 + int(length)))


def pick(rng: random.Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def pick_model(rng: random.Random) -> str:
    return pick(rng, {name: spec[3] for name, spec in MODELS.items()})


def utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def write(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")


def split(rng: random.Random, total: int, parts: int, sigma: float, least: int) -> list[int]:
    """Return `parts` log-normally skewed integers, each >= `least`, that sum to `total`."""
    weights = [min(rng.lognormvariate(0, sigma), 40) for _ in range(parts)]
    unit = (total - least * parts) / sum(weights)
    sizes = [least + int(weight * unit) for weight in weights]
    for i in range(total - sum(sizes)):
        sizes[i] += 1
    return sizes


def conversation(rng: random.Random, text: Text) -> Iterator[dict]:
    """Yield endless turns: a user message, tool calls with their results, an answer."""
    while True:
        yield {"role": "user", "content": text.skewed(90, 1.0)}
        for _ in range(int(rng.expovariate(1 / 4))):
            calls = [
                {
                    "id": f"call_{rng.getrandbits(48):012x}",
                    "type": "function",
                    "function": {
                        "name": pick(rng, TOOLS),
                        "arguments": json.dumps({"input": text.skewed(40, 1.0)}),
                    },
                }
                for _ in range(rng.choices((1, 2, 3), (85, 11, 4))[0])
            ]
            yield {
                "role": "assistant",
                "content": text.skewed(60, 0.8) if rng.random() < 0.3 else "",
                "tool_calls": calls,
                "reasoning": text.skewed(200, 1.0) if rng.random() < 0.2 else None,
                "finish_reason": "tool_calls",
            }
            for call in calls:
                result = {"output": text.skewed(220, 1.6), "exit_code": int(rng.random() < 0.06)}
                yield {
                    "role": "tool",
                    "content": json.dumps(result),
                    "tool_call_id": call["id"],
                    "tool_name": call["function"]["name"],
                }
        yield {"role": "assistant", "content": text.skewed(350, 0.9), "finish_reason": "stop"}


def usage_row(rng: random.Random, session: dict, model: str, calls: int, task: str = "") -> dict:
    provider, input_price, output_price, _ = MODELS[model]
    fresh, output = calls * rng.randint(300, 3_000), calls * rng.randint(80, 700)
    cache_read, cache_write = calls * rng.randint(5_000, 60_000), calls * rng.randint(0, 1_500)
    weighted_input = fresh + 0.1 * cache_read + 1.25 * cache_write
    return {
        "session_id": session["id"],
        "model": model,
        "billing_provider": provider,
        "task": task,
        "api_call_count": calls,
        "input_tokens": fresh,
        "output_tokens": output,
        "cache_read_tokens": cache_read,
        "cache_write_tokens": cache_write,
        "reasoning_tokens": output // 5,
        "estimated_cost_usd": (weighted_input * input_price + output * output_price) / 1e6,
        "cost_status": "estimated",
        "first_seen": session["started_at"],
        "last_seen": session["ended_at"],
    }


def plan_sessions(rng: random.Random, scale: float, end: float, job_ids: list[str]) -> list[dict]:
    """Lay out roots, compression continuations and subagents. Parents come first."""
    count = round(SESSIONS * scale)
    sizes = split(rng, round(MESSAGES * scale) - LONG_SESSION, count - 1, 1.2, least=2)
    long_index = count - count // 100 - 1
    sizes.insert(long_index, LONG_SESSION)
    starts = sorted(rng.uniform(end - DAYS * DAY, end - DAY / 2) for _ in range(count))
    sessions: list[dict] = []
    chain_tip = None
    for i, (size, start) in enumerate(zip(sizes, starts, strict=True)):
        source, parent, config = pick(rng, SOURCES), None, {"max_iterations": 90}
        roll = rng.random()
        if i == long_index:
            source = "cli"
        elif chain_tip and roll < 0.12:
            parent, source = chain_tip, "subagent"
            start = rng.uniform(parent["started_at"], parent["ended_at"])
            config["_delegate_from"] = parent["id"]
        elif chain_tip and roll < 0.22:
            parent, source = chain_tip, chain_tip["source"]
            parent["end_reason"] = "compression"
            start = parent["ended_at"] + 0.1
        stamp = f"{utc(start):%Y%m%d_%H%M%S}"
        if source == "cron":
            session_id = f"cron_{job_ids[i % len(job_ids)]}_{stamp}"
        else:
            session_id = f"{stamp}_{rng.getrandbits(24):06x}"
        session = {
            "id": session_id,
            "source": source,
            "model": pick_model(rng),
            "model_config": json.dumps(config),
            "parent_session_id": parent["id"] if parent else None,
            "started_at": start,
            "ended_at": start + size * rng.uniform(3, 12),
            "end_reason": {"cli": "cli_close", "cron": "cron_complete"}.get(source, "agent_close"),
            "message_count": size,
            "cwd": f"/projects/project-{rng.randrange(12)}" if source == "cli" else None,
        }
        sessions.append(session)
        if source not in ("subagent", "cron") and i != long_index:
            chain_tip = session
    return sessions


def insert(db: sqlite3.Connection, table: str, rows: list[dict]) -> None:
    columns = list(rows[0])
    marks = ", ".join(f":{column}" for column in columns)
    db.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)


def create_schema(path: Path) -> None:
    # Importing Hermes may write to its home, so keep it away from the user's real one.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HERMES_HOME"] = scratch
        from hermes_state import SessionDB

        SessionDB(db_path=path).close()


def single_calls(rng: random.Random, usage: dict) -> Iterator[dict]:
    """Divide a row of usage between its calls, so that the parts add up to it exactly."""
    if calls := usage["api_call_count"]:
        names = "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"
        columns = {name: split(rng, usage[name], calls, 0.3, least=0) for name in names}
        columns["cache_read_tokens"].sort()
        for i in range(calls):
            yield usage | {name: column[i] for name, column in columns.items()}


def session_log(session: dict, messages: list[dict], usage: list[dict]) -> Iterator[str]:
    """Yield what Hermes would have logged while it wrote these messages."""
    rng = random.Random(session["id"])
    calls = enumerate((call for row in usage for call in single_calls(rng, row)), 1)
    provider, previous, calls_in_turn = usage[0]["billing_provider"], session["started_at"], 0
    for position, message in enumerate(messages):
        at, content = message["timestamp"], message["content"]
        took_s, previous = (at - previous) * rng.uniform(0.3, 0.95), at
        if message["role"] == "user":
            calls_in_turn = 0
            yield log_lines.turn_started(at, session, provider, position, content)
        elif message["role"] == "tool":
            line = (
                log_lines.tool_failed if '"exit_code": 1' in content else log_lines.tool_completed
            )
            yield line(at, session, message["tool_name"], took_s, content)
        else:
            calls_in_turn += 1
            yield log_lines.model_call(at, session, *next(calls), took_s)
            if message["finish_reason"] == "stop":
                yield log_lines.turn_ended(at + 0.01, session, calls_in_turn, content)


def make_logs(folder: Path, lines: list[str]) -> None:
    lines.sort()
    warnings = [line for line in lines if " WARNING [" in line]
    write(folder / "errors.log", "".join(warnings[-ERROR_LOG_LINES:]))
    if sum(map(len, lines)) > len(LOG_FILES) * LOG_FILE_BYTES:
        lines = [line for line in lines if " API call #" in line]
    share = -(-len(lines) // len(LOG_FILES))
    for i, name in enumerate(LOG_FILES):
        write(folder / name, "".join(lines[i * share : (i + 1) * share]))


def make_database(path: Path, rng: random.Random, text: Text, sessions: list[dict]) -> list[str]:
    """Write state.db, and return the log lines that go with it."""
    create_schema(path)
    db = sqlite3.connect(path)
    db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-200000")
    # Messages go through a staging table: one INSERT ... SELECT fires the real triggers for
    # many rows, whereas single inserts make FTS5 flush a segment for each.
    blank = dict.fromkeys([
        "session_id", "role", "content", "tool_call_id", "tool_calls", "tool_name", "timestamp",
        "reasoning", "finish_reason",
    ])  # fmt: skip
    columns = ", ".join(blank)
    db.execute(f"CREATE TEMP TABLE staged ({columns})")
    system_prompts = [text.exact(rng.randint(8_000, 16_000)) for _ in range(20)]
    serial, log = itertools.count(1), []
    for i, session in enumerate(sessions):
        size, start = session["message_count"], session["started_at"]
        gap = (session["ended_at"] - start) / size
        messages, tool_calls = [], 0
        for n, message in enumerate(itertools.islice(conversation(rng, text), size)):
            if calls := message.get("tool_calls"):
                tool_calls += len(calls)
                message["tool_calls"] = json.dumps(calls)
            if next(serial) % 5_000 == 0:
                message["content"] += f" {RARE_WORD}"
            place = {"session_id": session["id"], "timestamp": start + n * gap}
            messages.append(blank | message | place)

        # As in Hermes, a session's counters are the sum of its rows with task = ''.
        # Auxiliary rows (titles, compression) are extra spend on top of them.
        api_calls = sum(message["role"] == "assistant" for message in messages)
        switched = api_calls // 3 if rng.random() < 0.1 else 0
        usage = [usage_row(rng, session, session["model"], api_calls - switched)]
        if switched:
            other = rng.choice([model for model in MODELS if model != session["model"]])
            usage.append(usage_row(rng, session, other, switched))
        totals = {name: sum(row[name] for row in usage) for name in COUNTERS}
        log += session_log(session, messages, usage)
        if session["end_reason"] == "compression":
            usage.append(usage_row(rng, session, AUXILIARY_MODEL, 1, "compression"))
        if rng.random() < 0.3:
            usage.append(usage_row(rng, session, AUXILIARY_MODEL, 1, "title_generation"))

        row = session | totals | {
            "title": "The long session" if size == LONG_SESSION else f"{text.line(36)} {i}",
            "system_prompt": rng.choice(system_prompts),
            "tool_call_count": tool_calls,
            "billing_provider": MODELS[session["model"]][0],
            "cost_status": "estimated",
        }  # fmt: skip
        if i >= len(sessions) - 3 and row["end_reason"] != "compression":
            row |= {"ended_at": None, "end_reason": None}  # still open
        insert(db, "sessions", [row])
        insert(db, "session_model_usage", usage)
        insert(db, "staged", messages)
        if i % 200 == 199 or i == len(sessions) - 1:
            db.execute(f"INSERT INTO messages ({columns}) SELECT * FROM staged ORDER BY timestamp")
            db.execute("DELETE FROM staged")
            db.commit()
    db.execute("PRAGMA main.journal_mode=WAL")
    db.close()
    return log


def make_documents(home: Path, text: Text) -> None:
    write(home / "config.yaml", CONFIG)
    write(home / "SOUL.md", text.exact(600))
    for name, entries in (("MEMORY.md", 12), ("USER.md", 7)):
        write(home / "memories" / name, "\n§\n".join(text.line(150) for _ in range(entries)))
    for i in range(SKILLS):
        folder = home / "skills" / f"category-{i % 15:02}" / f"skill-{i:03}"
        header = f"---\nname: {folder.name}\ndescription: {text.line(80)}\nversion: 1.0.0\n---\n"
        write(folder / "SKILL.md", f"{header}\n# {folder.name}\n\n{text.skewed(5_000, 0.7)}\n")
        if i % 3 == 0:
            write(folder / "references" / "notes.md", text.skewed(3_000, 0.7))


def make_cron(home: Path, text: Text, job_ids: list[str], end: float) -> None:
    jobs = []
    for i, job_id in enumerate(job_ids):
        expression, last_run = f"0 {i % 24} * * *", end - DAY + i % 24 * 3_600
        paused, failed = i % 10 == 9, i % 7 == 6
        jobs.append({
            "id": job_id,
            "name": f"job-{i:02}",
            "prompt": text.line(200),
            "skills": [],
            "schedule": {"kind": "cron", "expr": expression, "display": expression},
            "schedule_display": expression,
            "repeat": {"times": None, "completed": CRON_OUTPUTS},
            "enabled": not paused,
            "state": "paused" if paused else "scheduled",
            "created_at": utc(end - DAYS * DAY).isoformat(),
            "next_run_at": utc(last_run + DAY).isoformat(),
            "last_run_at": utc(last_run).isoformat(),
            "last_status": "error" if failed else "ok",
            "last_error": "TimeoutError: no answer from the model" if failed else None,
            "deliver": "local",
        })  # fmt: skip
        for run in range(CRON_OUTPUTS):
            name = f"{utc(last_run - run * DAY):%Y-%m-%d_%H-%M-%S}.md"
            body = f"# Cron Job: job-{i:02}\n\n## Response\n\n{text.skewed(1_200, 0.8)}\n"
            write(home / "cron" / "output" / job_id / name, body)
    document = {"jobs": jobs, "updated_at": utc(end).isoformat()}
    write(home / "cron" / "jobs.json", json.dumps(document, indent=2))


def make_traces(home: Path, rng: random.Random, scale: float, end: float) -> None:
    """One sample a second: a garbage-collection sawtooth, with a leak in every fourth trace."""
    count = max(1, round(TRACES * scale))
    for i, length in enumerate(split(rng, round(TRACE_LINES * scale), count, 0.8, least=60)):
        start = int(rng.uniform(end - DAYS * DAY, end - length))
        leak = rng.uniform(2, 12) if i % 4 == 0 else 0
        garbage, lines = 0, []
        for second in range(length):
            garbage = 0 if rng.random() < 0.02 else garbage + rng.randrange(300)
            heap = 7_000 + garbage + int(leak * second)
            external = 2_300 + rng.randrange(200)
            rss = 82_000 + heap + external + rng.randrange(500)
            lines.append(
                f'{{"t":{start + second},"rss_kb":{rss},'
                f'"heap_used_kb":{heap},"external_kb":{external}}}\n'
            )
        name = f"{utc(start):%Y-%m-%dT%H%M}-{10_000 + i * 37}.jsonl"
        write(home / "logs" / "memwatch" / name, "".join(lines))


def make_checkout(home: Path, rng: random.Random) -> None:
    """Stand in for the checkout, venv and node_modules that the installer puts in the home."""
    root = home / "hermes-agent"
    folders = [root, root / "src", root / "venv", root / "node_modules"]
    while len(folders) < TREE_FOLDERS:
        parent = rng.choice(folders[1:])
        if len(parent.relative_to(root).parts) < 7:
            folders.append(parent / f"pkg{len(folders)}")
    for folder in folders:
        folder.mkdir()
    for i in range(TREE_FILES):
        suffix = rng.choice((".py", ".js", ".json", ".md"))
        (rng.choice(folders) / f"file{i}{suffix}").write_text(f"{i}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dest", type=Path, help="a folder that is empty or does not exist")
    parser.add_argument("--scale", type=float, default=1, help="0.05 or more (default: 1)")
    parser.add_argument("--size", type=float, default=1, help="multiplies the length of texts")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--end",
        type=date.fromisoformat,
        default=datetime.now(UTC).date(),
        help="history ends at the start of this UTC day (default: today)",
    )
    args = parser.parse_args()
    if args.scale < 0.05:
        parser.error("--scale must be 0.05 or more, to leave room for the long session")
    home = args.dest
    if home.exists() and (not home.is_dir() or any(home.iterdir())):
        parser.error(f"{home} is not an empty folder")
    home.mkdir(parents=True, exist_ok=True)

    end = datetime(args.end.year, args.end.month, args.end.day, tzinfo=UTC).timestamp()
    rng = random.Random(args.seed)
    text = Text(rng, args.size)
    job_ids = [f"{rng.getrandbits(48):012x}" for _ in range(CRON_JOBS)]
    make_documents(home, text)
    make_cron(home, text, job_ids, end)
    make_checkout(home, rng)
    make_traces(home, rng, args.scale, end)
    sessions = plan_sessions(rng, args.scale, end, job_ids)
    make_logs(home / "logs", make_database(home / "state.db", rng, text, sessions))
    print(f"{home}: state.db is {(home / 'state.db').stat().st_size / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
