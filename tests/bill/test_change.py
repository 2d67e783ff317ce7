"""A period's cost against the one before."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.demo.database import declare_project
from hermes_watch.features.costs import RatedUsage, TokenRates
from hermes_watch.features.costs.causes import effects
from hermes_watch.features.costs.records import CacheUse
from hermes_watch.features.events import NewEvent, record_event
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.app import core_of
from tests.support.bill import Call, converse, days_ago, growing
from tests.support.homes import job, write_jobs

USUAL = growing(model="odd")
PLANTED = {
    "larger prompts": ("prompt_size", growing(first=25_000, model="odd"), 1),
    "a larger last result": ("prompt_size", [*USUAL[:-1], USUAL[-1]._replace(prompt=40_000)], 1),
    "more output": ("output_size", growing(output=2000, model="odd"), 1),
    "no cache": ("cache", [call._replace(cached=0) for call in USUAL], 1),
    "another model": ("price", growing(model="claude-x"), 1),
    "a new price": ("price", USUAL, 2),
}


def causes(api, **query):
    return {(c["workload"], c["cause"]): c["delta_usd"] for c in api.items("costs/change", **query)}


@pytest.mark.parametrize(("cause", "calls", "times"), PLANTED.values(), ids=PLANTED)
def test_a_planted_cause_gets_all_of_its_dollars(home, db, api, cause, calls, times):
    # These two are alike in both periods. Their sums show the model's rates.
    for days, name in (10, "old"), (3, "new"):
        for output in 10, 900:
            steady = growing(calls=2 + output // 300, output=output, model="odd")
            converse(home, db, f"{name}{output}", days_ago(days), steady, "telegram")
    before = converse(home, db, "before", days_ago(9), USUAL)
    after = converse(home, db, "after", days_ago(2), calls, times=times)
    found = {key: usd for key, usd in causes(api).items() if abs(usd) > 1e-6}
    assert found == {("cli", cause): pytest.approx(after - before, abs=1e-6)}


def test_misses_are_told_from_growth_when_both_come_at_once(home, db, api):
    converse(home, db, "before", days_ago(9), growing(calls=10))
    converse(home, db, "after", days_ago(2), [c._replace(cached=0) for c in growing(30_000, 10)])
    found = causes(api)
    # The nine later calls had read 14,000 tokens each, which now cost $2.70 a million more.
    assert found["cli", "cache"] == pytest.approx(9 * 14_000 * 2.7e-6, rel=0.05)
    assert found["cli", "prompt_size"] == pytest.approx(10 * 20_000 * 3e-6, rel=0.05)


def test_workloads_are_named_and_lead_to_their_evidence_and_events(home, db, api, tmp_path):
    write_jobs(home, job("abc") | {"name": "digest"})
    declare_project(home / "projects.db", "Alpha", [tmp_path])
    for days in 9, 3, 2, 1:
        run = converse(home, db, f"cron_abc_20260101_00000{days}", days_ago(days), USUAL, "cron")
    converse(home, db, "a", days_ago(9), growing(model="small"), cwd=str(tmp_path))
    converse(home, db, "b", days_ago(2), growing(), cwd=str(tmp_path))
    # Only the first both bears on the price and comes when the price turns.
    for key, days in ("model.default", 3), ("display.skin", 3), ("model.provider", 1):
        event = "config_changed", "default", days_ago(days), key, "/system", None, {"keys": [key]}
        record_event(core_of(api), NewEvent(*event, key=key))
    page = api.get("costs/change")
    digest, alpha = page["items"]
    assert digest["message"] == f"The job digest ran 3 times, against 1 (+${2 * run:.2f})."
    assert alpha["message"].startswith("The project Alpha moved from small to large (+")
    assert ([e["message"] for e in alpha["events"]], digest["events"]) == (["model.default"], [])
    evidence = api.http.get(f"/api{digest['link']}").json()
    assert evidence["overall"]["cost_usd"] == pytest.approx(3 * run)
    first = api.get("costs/change", limit=1)
    assert first["other_pages_usd"] == alpha["delta_usd"]
    assert digest["delta_usd"] + alpha["delta_usd"] == pytest.approx(
        page["after_usd"] - page["before_usd"]
    )
    assert [*causes(api, cron_job="abc")] == [("digest", "calls")]


def test_nothing_read_is_unknown_and_any_period_is_answered(api):
    page = api.get("costs/change")
    assert (page["before_usd"], page["after_usd"], page["items"]) == (None, None, [])
    for period in {"since": "0001-01-02"}, {"until": "9999-12-30"}, {"since": "9999-01-01"}:
        assert api.items("costs/change", **period) == api.items("costs/savings", **period) == []


def test_a_spike_names_its_cause(home, db, api):
    write_jobs(home, job("abc") | {"name": "digest"})
    for days in 1, 2, 3:
        converse(home, db, f"cron_abc_20260101_00000{days}", days_ago(days), [Call(9000)], "cron")
    converse(home, db, "cron_abc_20260101_000000", time.time() - 99, [Call(900_000)], "cron")
    [spike] = api.items("findings", kind="spend_spike")
    assert spike["message"].endswith(
        "The job digest sent 900,000 tokens a call, against 9,000 (+$2.67)."
    )


_AMOUNT = st.sampled_from([0, 1, 7, 5000, 10**9])
_USAGE = st.lists(
    st.builds(
        RatedUsage,
        *map(st.just, ("default", "cli", "none", "")),
        st.sampled_from(["a", "b", None]),
        *map(st.just, ("custom", "main", "priced", None)),
        st.builds(Counters, *[_AMOUNT] * 6, st.floats(0, 100)),
        st.builds(CacheUse, *[_AMOUNT] * 6),
        st.builds(TokenRates, *[st.floats(0, 1e-8)] * 4),
    ),
    max_size=4,
)


@pytest.mark.slow
@given(_USAGE, _USAGE)
def test_the_causes_add_up_and_no_change_has_none(before, after):
    old, new = (sum(each.usage.cost_usd for each in side) for side in (before, after))
    assert sum(e.usd for e in effects(before, after)) == pytest.approx(new - old, abs=1e-4)
    assert not any(effect.usd for effect in effects(before, before))
