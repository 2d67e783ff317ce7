"""Costs against what a scripted model server served to the real Hermes. -s prints the figures."""

import json
import re
import subprocess
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.homes import reference_material

PRICES = {
    "demo-large": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
    "demo-mini": {"input": 0.25, "output": 2, "cache_read": 0.025},
    "demo-tight": {"input": 1, "output": 4, "cache_read": 0.1},
}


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


@pytest.mark.parametrize("log_zone", ["UTC", "Asia/Kolkata", "America/Los_Angeles"])
@pytest.mark.parametrize("version", ["v0.13", "v0.19"])
def test_tokens_cost_and_days_are_close_to_what_was_served(tmp_path, open_api, version, log_zone):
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
