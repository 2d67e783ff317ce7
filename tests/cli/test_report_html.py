"""`hermes-watch report --html` and `--json`."""

import json
import re
import time

import pytest
from typer.testing import CliRunner

from hermes_watch.cli import app
from hermes_watch.cli.report.snapshot.page import bars, line
from hermes_watch.demo.files import iso, write_json
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.full_home import build_full_home
from tests.support.homes import job, write_jobs

KEY = "sk-ant-api03-" + "aB3dE6gH9" * 6


@pytest.fixture
def report(home, state_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["report", "--home", str(home), "--state-dir", str(state_dir)]
    return lambda *more: CliRunner().invoke(app, [*flags, *map(str, more)])


@pytest.mark.slow
def test_the_page_holds_the_state_and_fetches_nothing(report, home, tmp_path, api):
    build_full_home(home)
    (home / "memories/USER.md").write_bytes(b"x" * 3000)
    assert report("--html").exit_code == 0
    page = (tmp_path / "hermes-watch-report.html").read_text(encoding="utf-8")
    cost = api.get("costs")["overall"]["cost_usd"]
    for text in ("memory_full", "tides", "stopped", "<code>chat</code>", "tui-1", f"${cost:.4f}"):
        assert text in page
    assert (page.count("<rect"), page.count("<path")) == (30, 1)
    assert not re.search(r"<script|<link|<img|href=|src=|url\(|@import", page)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["--html", "--json"])
def test_private_text_and_secrets_stay_out(report, home, db, form, monkeypatch):
    monkeypatch.setenv("HOME", str(home.parent))
    now = time.time()
    db.start_session("full", now - 60, "cli", title="PRIVATE title")
    db.add_message("full", now - 60, "user", "PRIVATE words " * 100_000)
    db.add_usage("full", now - 50, "large", Counters(1, 1000, 100), "anthropic")
    (home / "memories").mkdir()
    (home / "memories/MEMORY.md").write_text("PRIVATE fact " * 300)
    failed = {"last_run_at": iso(now - 60), "last_status": "error", "last_error": "PRIVATE output"}
    write_jobs(home, job("a", 3600, prompt="PRIVATE prompt", **failed) | {"name": f"<b>x {KEY}"})
    write_json(home / "gateway_state.json", {"gateway_state": "stopped", "exit_reason": KEY})
    text = report(form, "--output", "-").stdout
    for shown in ("never_compacted", "memory_full", "cron_failing", "[redacted]", "~/hermes"):
        assert shown in text
    for hidden in ("PRIVATE", KEY[13:30], str(home)):
        assert hidden not in text
    assert form == "--json" or "&lt;b&gt;x" in text


def test_damaged_sources_are_named_and_their_figures_unknown(report, home):
    (home / "cron").mkdir()
    for name in ("state.db", "cron/jobs.json"):
        (home / name).write_text("{ torn" * 1000)
    snapshot = json.loads(report("--json").stdout)
    assert {"state.db", "cron/jobs.json"} <= {each["source"] for each in snapshot["problems"]}
    assert snapshot["costs"]["overall"]["total_tokens"] is None
    page = report("--html", "--output", "-").stdout
    assert "No job was found. Some sources have problems" in page
    assert "$0" not in page


def test_a_missing_home_is_named(report, home):
    home.rmdir()
    assert "There is no Hermes home here" in report("--html", "--output", "-").stdout


def test_nothing_is_written_inside_the_home(report, home, tmp_path, monkeypatch):
    (tmp_path / "link.html").symlink_to(home / "report.html")
    monkeypatch.chdir(home)
    for flags in ((), ("--output", tmp_path / "link.html")):
        result = report("--html", *flags)
        assert (result.exit_code, "inside the Hermes home" in result.stderr) == (2, True)
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "--html"),
        (("--html", "--json"), "either"),
        (("--html", "costs"), "leave out 'costs'"),
        (("--html", "--output", "no/such/file"), "folder that exists"),
        (("--html", "--profile", "nobody"), "no profile"),
    ],
)
def test_a_wrong_request_names_its_cause(report, flags, cause):
    result = report(*flags)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_options_also_count_before_the_name_of_a_report(report, home):
    build_full_home(home)
    assert json.loads(report("--json", "costs").stdout)["overall"]["total_tokens"] == 2200


def test_charts_start_at_zero_and_break_at_a_gap():
    assert [bar.height for bar in bars([0, 1, 4])] == [0, 25, 100]
    path = line([0, 10, 90, 100], [50, 100, 100, 25], gaps=[(10, 90)])
    assert path == "M0.00,50.0h0L10.00,0.0M90.00,0.0h0L100.00,75.0"
