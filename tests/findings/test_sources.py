"""A source that cannot be read is a finding."""

import os

import pytest

from hermes_watch.demo.files import write
from tests.support.findings import found, only


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ("state.db", "critical"),
        ("cron/jobs.json", "critical"),
        ("config.yaml", "critical"),
        ("projects.db", "warning"),
        ("skills/.usage.json", "warning"),
    ],
)
def test_a_damaged_file_is_one_finding_and_an_absent_one_is_none(home, api, source, severity):
    write(home / source, "{ [ torn" * 100)
    assert found(api) == [("source_unreadable", severity, source)]
    os.remove(home / source)
    assert found(api) == []


def test_a_missing_home_is_not_all_clear(tmp_path, open_api):
    assert only(open_api(tmp_path / "nowhere"), "source_unreadable")["severity"] == "critical"
