import gc
import tomllib

import pytest

from hermes_watch.demo.files import write, write_json
from hermes_watch.errors import SettingsError
from hermes_watch.hermes.catalogues import Rates
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.settings import load_settings
from tests.support.costs import call_line, costs
from tests.support.homes import append_log, at

NOON = at("2026-01-05T12:00")
MILLION = 10**6


def use(db, model, provider="custom", usd=0, calls=100, task="", **tokens):
    db.start_session(f"{provider}/{model}", NOON, "cli")
    counters = Counters(calls, **tokens or {"input_tokens": MILLION}, cost_usd=usd)
    db.add_usage(f"{provider}/{model}", NOON, model, counters, provider, task)


def sources(api):
    return {each["source"]: each["cost_usd"] for each in api.get("costs")["priced_by"]}


def test_hermess_cost_stands_then_the_users_price_then_the_catalogue_then_the_bundle(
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
    assert sources(api) == {"hermes": 1}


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


def test_an_absurd_cost_is_flagged_and_still_shown(db, api):
    use(db, "absurd", usd=5400)
    use(db, "dear", usd=150)
    page = api.get("costs")
    assert (page["implausible_models"], page["overall"]["cost_usd"]) == (["absurd"], 5550)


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


def test_a_catalogue_that_hermes_has_refreshed_is_let_go(home, db, api):
    def refresh(usd):
        cost = {"cost": {"input": usd, "output": 0.123}}
        write_json(home / "models_dev_cache.json", {"acme": {"models": {"m": cost}}})
        assert costs(api, by="model") == {"m": usd}

    use(db, "m", "acme")
    for usd in range(1, 11):
        refresh(usd)
    gc.collect()
    held = [each for each in gc.get_objects() if type(each) is Rates and each.output == 0.123]
    assert [rates.input for rates in held] == [10]
