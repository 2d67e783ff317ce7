"""Costs against what a scripted model server served to the real Hermes. -s prints the figures."""

import json
import re
import shutil
import subprocess
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.homes import reference_material
from tests.support.recording import PRICES, record_home

FIGURES = "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd"
LOG_ZONES = "UTC", "Asia/Kolkata", "America/Los_Angeles"


def move_logs(home, zone):
    def moved(match):
        moment = datetime.fromisoformat(match[0]).replace(tzinfo=UTC)
        return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M:%S")

    for log in home.rglob("agent.log"):
        log.write_text(re.sub(r"(?m)^[\d-]{10} [\d:]{8}", moved, log.read_text()))


def errors(page, requests, zone):
    """Shares of what was served: tokens off, cost off, and tokens put on a day that lacks them."""
    served = Counter()
    for request in requests:
        day = datetime.fromtimestamp(request["time"], zone).date().isoformat()
        served[day] += request["prompt_tokens"] + request["output_tokens"]
    ours = Counter({row["key"]: row["total_tokens"] for row in page["items"]})
    return (
        page["overall"]["total_tokens"] / served.total() - 1,
        page["overall"]["cost_usd"] / sum(request["cost_usd"] or 0 for request in requests) - 1,
        max((ours - served).total(), (served - ours).total()) / served.total(),
    )


@pytest.fixture(scope="module")
def recording(hermes_programs, tmp_path_factory):
    home = tmp_path_factory.mktemp("recording").resolve() / "hermes"
    return home, record_home(hermes_programs, home)


def test_a_fresh_recording_holds_each_kind_of_call(recording, open_api):
    home, served = recording
    assert {call["kind"] for call in served} == {"turn", "title", "compression", "review"}
    assert all(any(call[name] for call in served) for name in FIGURES)
    conversations = open_api(home).items("conversations", subagents=False)
    shapes = sorted((each["subagents"], each["compactions"]) for each in conversations)
    assert shapes == [(0, 0), (0, 1), (1, 0)]


@pytest.mark.parametrize("log_zone", LOG_ZONES)
def test_a_fresh_recording_costs_exactly_what_was_served(recording, home, open_api, log_zone):
    original, served = recording
    shutil.copytree(original, home, dirs_exist_ok=True)
    move_logs(home, ZoneInfo(log_zone))
    page = open_api(home, prices=PRICES).get("costs", by="model")
    rows = {row["key"]: row for row in page["items"]}
    assert (rows.keys(), page["problems"]) == (PRICES.keys(), [])
    for model, row in rows.items():
        calls = [call for call in served if call["model"] == model]
        assert row["api_calls"] == len(calls)
        assert {name: row[name] for name in FIGURES} == pytest.approx(
            {name: sum(call[name] for call in calls) for name in FIGURES}, rel=0, abs=1e-6
        )
    # Hermes leaves its reviews out of its own sums, so only the log can have supplied them.
    assert page["missed"]["api_calls"] == sum(call["kind"] == "review" for call in served)
    for name in "overall", "recorded":
        print(f"{log_zone} {name}: {page[name]['total_tokens']:,} ${page[name]['cost_usd']:.4f}")


@pytest.mark.slow
@pytest.mark.parametrize("log_zone", LOG_ZONES)
@pytest.mark.parametrize("version", ["v0.13", "v0.19"])
def test_a_recorded_week_is_close_to_what_was_served(tmp_path, open_api, version, log_zone):
    archive = reference_material(f"homes/{version}.tar.gz")
    subprocess.run(["tar", "--no-same-owner", "-xzf", archive, "-C", tmp_path], check=True)
    lines = archive.with_name(f"{version}.requests.jsonl").read_text().splitlines()
    requests = [request for request in map(json.loads, lines) if request["status"] == 200]
    move_logs(tmp_path / version, ZoneInfo(log_zone))
    api = open_api(tmp_path / version, prices=PRICES)
    for tz in ("UTC", "Pacific/Auckland"):
        tokens, cost, misdated = errors(api.get("costs", tz=tz), requests, ZoneInfo(tz))
        print(f"{version} {log_zone} {tz}: {tokens:+.2%} {cost:+.2%} {misdated:.2%}")
        assert abs(tokens) <= 0.02
        assert abs(cost) <= 0.03
        assert misdated <= 0.03
