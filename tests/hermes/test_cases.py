"""Homes in odd shapes. Each expected.json holds what Hermes 0.19 makes of its home."""

import json

import pytest

from hermes_watch.hermes.config import read_config
from tests.support.homes import CHECKOUT

CASES = sorted((CHECKOUT / "tests/cases").iterdir())
JOB_FIELDS = (
    "name", "state", "enabled", "schedule", "last_status", "delivery_failed", "can_fire",
    "output_files",
)  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_an_odd_home_reads_as_hermes_reads_it(open_api, case):
    api = open_api(case)
    stores = api.by("store", "memory")
    found = {
        "memory_entries": len(stores["memory"]["entries"]),
        "user_entries": len(stores["user"]["entries"]),
        "skills": sorted(api.column("skills", "name", status="active")),
        "cron_jobs": [
            {field: job[field] for field in JOB_FIELDS} | {"next_run_utc": job["next_run_at"]}
            for job in api.items("cron")
        ],
    }
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))["expect"]
    assert {key: found[key] for key in expected} == expected
    assert api.problems("memory") == api.problems("skills") == api.problems("cron") == {}


@pytest.mark.parametrize(("version", "seconds"), [(33, 60), (45, 300)])
def test_an_approval_waits_as_long_as_that_version_of_hermes_does(home, version, seconds):
    (home / "config.yaml").write_text(f"_config_version: {version}")
    assert read_config(home / "config.yaml").approval_timeout_s == seconds
