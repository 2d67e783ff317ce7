import csv
import json
from typing import get_args

import pytest
from typer.testing import CliRunner

from hermes_watch.cli import app
from hermes_watch.cli.report.costs import By
from hermes_watch.features.costs.totals import Dimension
from tests.support.costs import make_call
from tests.support.homes import at

NOON = at("2026-01-05T12:00")
TITLES = ["=1+1", " +SUM(A1)", "-2", "@cmd", "\t=1", 'a,"b"\n=c', "[red]\x1b[2J"]


@pytest.fixture
def report(home, state_dir):
    flags = ["report", "costs", "--home", str(home), "--state-dir", str(state_dir)]
    return lambda *more: CliRunner().invoke(app, [*flags, *more])


@pytest.fixture
def titled(home, db):
    for number, title in enumerate(TITLES):
        db.start_session(f"s{number}", NOON, "cli", title=title)
        make_call(home, db, f"s{number}", NOON + number, usd=number, model=f"m{number}")


def test_json_is_the_apis_answer(titled, report, api):
    assert get_args(By) == get_args(Dimension)
    printed = report("--json", "--by", "model", "--since", "2026-01-05", "--tz", "Asia/Tokyo")
    expected = api.get("costs", by="model", since="2026-01-05", tz="Asia/Tokyo")
    assert json.loads(printed.stdout) == expected


def test_titles_stay_text_in_a_spreadsheet_and_unknown_is_empty(titled, report):
    rows = list(csv.DictReader(report("--csv", "--by", "conversation").stdout.splitlines()))[::-1]
    assert [row["label"] for row in rows] == [
        "'=1+1", "' +SUM(A1)", "'-2", "'@cmd", "' =1", 'a,"b" =c', "[red] [2J",
    ]  # fmt: skip
    assert [row["cost_usd"] for row in rows[:2]] == ["", "1.0"]


def test_the_table_has_a_total_and_says_how_to_price_what_is_unpriced(titled, report):
    text = report("--by", "conversation").stdout
    [total] = [row.split() for row in text.splitlines() if row.startswith("Total")]
    assert (total[1], total[-2:]) == ("7", ["7,700", "$21.00+"])
    assert '[prices."m0"]' in text
    assert "[red] [2J" in text
    assert "$21.00 is estimated" in text


def test_the_last_date_there_is_can_end_a_period(titled, report):
    assert report("--json", "--until", "9999-12-31").stdout == report("--json").stdout


@pytest.mark.parametrize(
    "flags",
    [
        ("--since", "monday"),
        ("--tz", "Mars"),
        ("--profile", "nobody"),
        ("--csv", "--json"),
        ("--since", "2026-01-05", "--until", "2025-01-05"),
    ],
)
def test_bad_input_gets_one_line(db, report, flags):
    result = report(*flags)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_unknown_costs_fail_and_name_the_source(report):
    result = report()
    assert (result.exit_code, "state.db" in result.stderr) == (1, True)
    assert "$0" not in result.stdout
