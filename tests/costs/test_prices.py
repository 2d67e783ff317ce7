import gc
import time
import tomllib

import pytest

from hermes_watch.demo.files import write, write_json
from hermes_watch.errors import SettingsError
from hermes_watch.hermes.catalogues import Rates
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.settings import load_settings
from tests.support.costs import call_line, costs
from tests.support.findings import only
from tests.support.homes import append_log, at

NOON = at("2026-01-05T12:00")
MILLION = 10**6


def use(db, model, provider="custom", usd=0, calls=100, task="", **tokens):
    db.start_session(f"{provider}/{model}", NOON, "cli")
    counters = Counters(calls, **tokens or {"input_tokens": MILLION}, cost_usd=usd)
    db.add_usage(f"{provider}/{model}", NOON, model, counters, provider, task)


def sources(api):
    return {each["source"]: each["cost_usd"] for each in api.get("costs")["priced_by"]}


@pytest.mark.slow
def test_a_bill_stands_then_the_users_price_then_hermess_then_the_catalogue_then_the_bundle(
    home, db, open_api
):
    use(db, "gpt-4o", "openai")
    assert sources(api := open_api(home)) == {"genai_prices": 2.5}
    catalogue = {"openai": {"models": {"gpt-4o": {"cost": {"input": 4, "output": 9}}}}}
    write_json(home / "models_dev_cache.json", catalogue)
    assert sources(api) == {"models_dev": 4}
    api = open_api(home, prices={"gpt-4o": {"input": 7, "output": 9}})
    assert sources(api) == {"config": 7}
    recorded = api.get("costs")["recorded"]
    assert (recorded["cost_usd"], recorded["unpriced_tokens"]) == (None, MILLION)
    db.connection.executescript(
        "UPDATE sessions SET estimated_cost_usd = 1;"
        "UPDATE session_model_usage SET estimated_cost_usd = 1, cost_status = 'estimated'"
    )
    assert (sources(api), api.get("costs")["recorded"]["cost_usd"]) == ({"config": 7}, 1)
    assert sources(open_api(home)) == {"hermes": 1}
    db.connection.executescript(
        "UPDATE sessions SET actual_cost_usd = 3;UPDATE session_model_usage SET actual_cost_usd = 3"
    )
    assert sources(api) == {"provider": 3}


def test_a_price_that_matches_nothing_is_named_with_the_nearest_model(home, db, open_api):
    use(db, "tiny-9b", usd=1)
    rates = {"input": 1, "output": 1}
    api = open_api(home, prices=dict.fromkeys(("tiny9b", "zzz", "Custom/Tiny-9b"), rates))
    assert api.get("costs")["unmatched_prices"] == [
        {"name": "tiny9b", "nearest": "tiny-9b"},
        {"name": "zzz", "nearest": None},
    ]
    assert sorted(api.column("findings", "subject", kind="unmatched_price")) == ["tiny9b", "zzz"]


def test_a_login_with_a_monthly_plan_is_no_spend_and_azure_has_prices(home, db, api, open_api):
    use(db, "grok-4", "xai-oauth")
    db.add_usage("xai-oauth/grok-4", NOON, "grok-4", Counters(1, MILLION), "auto", "compression")
    use(db, "MiniMax-M2", "minimax-oauth", usd=0.3)
    use(db, "gpt-4o", "azure-foundry")
    assert costs(api, by="provider") == {"azure-foundry": 2.5, "xai-oauth": 0, "minimax-oauth": 0}
    assert api.get("costs")["overall"]["included_tokens"] == 3 * MILLION
    api = open_api(home, prices={"xai-oauth/grok-4": {"input": 3, "output": 15}})
    assert costs(api, by="provider")["xai-oauth"] == 6


def test_openrouters_rates_are_text_per_token_and_a_negative_one_is_none(home, db, api):
    pricing = {"prompt": "0.000002", "completion": "0.00001", "input_cache_read": "0.0000005"}
    write_json(
        home / "cache/openrouter_model_metadata.json",
        {"acme/m": {"pricing": pricing}, "acme/auto": {"pricing": dict.fromkeys(pricing, "-1")}},
    )
    use(db, "acme/m", "openrouter", input_tokens=MILLION, cache_read_tokens=MILLION)
    use(db, "acme/auto", "openrouter")
    assert costs(api, by="model") == {"acme/m": 2.5, "acme/auto": None}


def test_a_model_on_ones_own_endpoint_is_not_given_a_hosts_price(db, api):
    use(db, "deepseek-chat")
    use(db, "gpt-oss-120b")
    use(db, "gpt-4o")
    assert costs(api, by="model") == {"gpt-4o": 2.5, "deepseek-chat": None, "gpt-oss-120b": None}


def test_a_long_prompt_is_priced_in_its_tier(home, db, api):
    for when, prompt in ((NOON, 200_000), (NOON + 86_400, 200_001)):
        model = "claude-sonnet-4-5"
        append_log(home, call_line("s", when, model, "anthropic", prompt=prompt, output=0))
    assert list(costs(api).values()) == pytest.approx([0.6, 1.200006])


def test_a_kind_of_token_with_no_rate_stays_unpriced(home, db, open_api):
    use(db, "m", input_tokens=MILLION, cache_read_tokens=500)
    overall = open_api(home, prices={"custom/M": {"input": 2, "output": 9}}).get("costs")["overall"]
    assert (overall["cost_usd"], overall["unpriced_tokens"]) == (2, 500)


def test_a_subscription_covers_its_auxiliary_and_missed_calls(home, db, api):
    use(db, "gpt-5", "openai-codex", task="compression")
    append_log(home, call_line("other", NOON, "gpt-5", "openai-codex"))
    overall = api.get("costs")["overall"]
    assert (overall["cost_usd"], overall["included_tokens"]) == (0, MILLION + 1100)


@pytest.mark.parametrize("model", ["local", 'a"]\nb = \\ 模型 🙂\x7f'])
def test_the_config_that_is_shown_prices_the_model(home, db, api, open_api, model):
    use(db, model)
    [unpriced] = api.get("costs")["unpriced_models"]
    filled_in = tomllib.loads(unpriced["config"].replace("input = 0", "input = 2"))
    assert costs(open_api(home, **filled_in), by="model") == {model: 2}


@pytest.mark.slow
@pytest.mark.parametrize("usd", [550, 1e179])
def test_an_absurd_cost_is_named_and_enters_no_sum(home, db, open_api, usd):
    db.start_session("inflated", time.time() - 60, "cli")
    db.add_usage("inflated", time.time() - 50, "tiny", Counters(1, 13_000, 200, cost_usd=usd))
    use(db, "dear", usd=600)
    api = open_api(home, budgets={"daily_usd": 5})
    page = api.get("costs")
    assert (page["overall"]["cost_usd"], page["overall"]["unpriced_tokens"]) == (600, 13_200)
    assert page["implausible_models"] == ["tiny"]
    assert api.get("conversations/inflated")["cost_usd"] is None
    finding = only(api, "absurd_cost")
    assert (finding["severity"], finding["facts"]["session_id"]) == ("warning", "inflated")
    assert finding["facts"]["stored_usd"] == pytest.approx(min(usd, 1e18))
    api = open_api(home, prices={"tiny": {"input": 1, "output": 10}})
    assert costs(api, by="model")["tiny"] == 0.015
    assert only(api, "absurd_cost")["severity"] == "info"


def test_a_torn_catalogue_is_named(home, db, api):
    write(home / "models_dev_cache.json", '{"openai": {"mod')
    assert api.problems("costs") == {"models_dev_cache.json": "corrupt"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[prices.m]\ninput = 1", "prices.m.output: Field required"),
        ("[prices.m]\ninput = -1\noutput = 1", "prices.m.input: "),
        ("[prices.m]\ninput = nan\noutput = 1", "prices.m.input: "),
        ("[prices.m]\ninput = 1\noutput = 1\ncached = 1", "prices.m.cached: no such setting"),
        ("[budgets]\ndaily_usd = 0", "budgets.daily_usd: "),
        ("[budgets]\nweekly_usd = 5", "budgets.weekly_usd: no such setting"),
    ],
)
def test_a_bad_price_or_budget_is_refused_by_name(tmp_path, content, cause):
    write(tmp_path / "watch.toml", content)
    with pytest.raises(SettingsError, match=cause):
        load_settings(config=tmp_path / "watch.toml")


@pytest.mark.slow
def test_a_catalogue_that_hermes_has_refreshed_is_let_go(home, db, api):
    def refresh(usd):
        # Only the catalogue holds the rates of a model that is never used.
        outputs = {"m": 1, "unused": 0.123}
        models = {name: {"cost": {"input": usd, "output": out}} for name, out in outputs.items()}
        write_json(home / "models_dev_cache.json", {"acme": {"models": models}})
        assert costs(api, by="model") == {"m": usd}

    use(db, "m", "acme")
    for usd in range(1, 11):
        refresh(usd)
    gc.collect()
    held = [each for each in gc.get_objects() if type(each) is Rates and each.output == 0.123]
    assert [rates.input for rates in held] == [10]
