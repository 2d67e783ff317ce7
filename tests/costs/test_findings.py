"""Spikes, budgets and usage that has no price."""

import time
from datetime import UTC, datetime

import pytest

from hermes_watch.hermes.sessions.usage import Counters
from tests.support.costs import make_call
from tests.support.days import keep_clear_of_midnight
from tests.support.findings import DAY_S, HOUR_S, begin, found, only


def spend(home, db, name, age_s, usd):
    db.start_session(name, time.time() - age_s - 1, "cli")
    make_call(home, db, name, time.time() - age_s, usd, logged=False)


def test_a_spike_is_three_times_a_busy_hour(home, db, api):
    for days in range(1, 6):
        spend(home, db, f"day {days}", days * DAY_S + 2 * HOUR_S, 1)
    spend(home, db, "busy", 120, 2.9)
    assert found(api) == []
    spend(home, db, "runaway", 60, 0.2)
    facts = only(api, "spend_spike")["facts"]
    assert facts.items() >= {"hours": 1, "spent_usd": 3.1, "usual_usd": 1}.items()


@pytest.mark.slow
def test_a_slow_runaway_is_a_spike_of_the_day(home, db, api):
    for days in range(2, 7):
        spend(home, db, f"day {days}", days * DAY_S, 1)
    for hours in range(12):
        spend(home, db, f"hour {hours}", hours * HOUR_S + 1800, 1)
    assert only(api, "spend_spike")["facts"]["hours"] == 24


@pytest.mark.parametrize(
    ("usual_usd", "usd"), [(None, 50), (0.01, 1.9)], ids=["no history", "small change"]
)
def test_a_first_day_or_small_change_is_no_spike(home, db, api, usual_usd, usd):
    for days in range(1, 6) if usual_usd else ():
        spend(home, db, f"day {days}", days * DAY_S, usual_usd)
    spend(home, db, "now", 60, usd)
    assert found(api) == []


@pytest.mark.parametrize(("usd", "severities"), [(7.9, []), (8, ["warning"]), (11, ["critical"])])
def test_a_budget_warns_as_it_nears_and_is_critical_once_passed(
    home, db, open_api, usd, severities
):
    keep_clear_of_midnight()
    spend(home, db, "s", 0, usd)
    api = open_api(home, budgets={"daily_usd": 10})
    # Whether it is on course to be exceeded depends on the time of day.
    grave = [finding for finding in found(api) if finding[1] != "info"]
    assert grave == [("over_budget", severity, "daily") for severity in severities]


@pytest.mark.slow
def test_much_unpriced_usage_is_a_note_until_it_is_priced(home, db, api, open_api):
    def use(tokens):
        db.add_usage("s", time.time() - 30, "home-made", Counters(1, tokens))

    begin(db)
    use(999_000)
    assert found(api) == []
    use(1000)
    assert found(api) == [("unpriced_usage", "info", "home-made")]
    assert found(open_api(home, budgets={"monthly_usd": 10}))[0][1] == "warning"
    assert found(open_api(home, prices={"home-made": {"input": 0, "output": 0}})) == []


@pytest.mark.slow
def test_a_spike_gives_the_figure_that_costs_gives_for_its_period(home, db, api):
    now = time.time()
    for day in range(2, 6):
        db.start_session(f"usual-{day}", now - day * 86_400, "cli")
        make_call(home, db, f"usual-{day}", now - day * 86_400, usd=0.1)
    # Many conversations share the same five minutes, and they are counted one after the other.
    for number in range(20):
        db.start_session(f"s{number}", now - 600, "cli")
        make_call(home, db, f"s{number}", now - 600, usd=0.25)
        api.get("costs")
    [spike] = api.items("findings", kind="spend_spike")
    in_costs = api.get("costs", since=spike["since"])["overall"]["cost_usd"]
    assert spike["facts"]["spent_usd"] == in_costs == 5


@pytest.mark.slow
def test_a_budget_is_dated_by_the_call_that_crossed_it(home, db, open_api, monkeypatch):
    now = datetime(2025, 3, 20, 12, tzinfo=UTC).timestamp()
    monkeypatch.setattr(time, "time", lambda: now)
    api = open_api(home, budgets={"monthly_usd": 10})
    for days, usd in (30, 50), (9, 5), (7.1, 1), (7, 3), (6, 1):
        spend(home, db, f"{days} days ago", days * DAY_S - 10, usd)
    assert api.column("findings", "since", kind="over_budget") == ["2025-03-13T12:01:00+00:00"]
    for days in 3, 1:
        spend(home, db, f"{days} days ago", days * DAY_S - 10, 1)
    assert api.column("findings", "since", kind="over_budget") == ["2025-03-17T12:01:00+00:00"]
