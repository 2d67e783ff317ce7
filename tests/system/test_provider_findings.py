"""A provider that fails, or that has no usable credential."""

import os
import time

import pytest

from hermes_watch.demo.files import write_json
from tests.support.findings import DAY_S, HOUR_S, age_of, ago, begin, found, log, only

DOWN = [("provider_errors", "critical", "nous")]
NO_LOGIN = "Primary provider auth failed: No access token found. — trying fallback"


def fail(home, times, summary="HTTP 500: Internal server error", age_s=60):
    message = (
        "API call failed (attempt 1/3) error_type=InternalServerError thread=Thread-4 (run_agent):1"
        f" provider=nous base_url=http://127.0.0.1:1/v1 model=large summary={summary}"
    )
    log(home, age_s, message, logger="agent.conversation_loop", times=times)


def answer(home, age_s, provider="nous"):
    message = f"API call #1: model=large provider={provider} in=9 out=1 total=10 latency=1.0s"
    log(home, age_s, message, "INFO", "agent.conversation_loop")


def use(home, provider="nous", *fallbacks):
    others = [{"provider": each, "model": "small"} for each in fallbacks]
    model = {"default": "large", "provider": provider}
    write_json(home / "config.yaml", {"model": model, "fallback_providers": others})


def key(status, age_s=600, code=401):
    at = time.time() - age_s
    return {
        "auth_type": "api_key",
        "last_status": status,
        "last_status_at": at,
        "last_error_code": code,
    }


def keys(home, **pools):
    write_json(home / "auth.json", {"credential_pool": pools})


def test_a_provider_is_down_after_five_failures_and_flaky_after_ten(home, api):
    fail(home, 20, age_s=HOUR_S)
    answer(home, HOUR_S - 5)
    fail(home, 20, "HTTP 400: maximum context length exceeded")
    fail(home, 4)
    assert found(api) == []
    fail(home, 1)
    assert found(api) == DOWN
    answer(home, 50)
    assert found(api) == []
    fail(home, 5, age_s=40)
    answer(home, 5)
    assert found(api) == [("provider_errors", "warning", "nous")]


def test_slow_retries_count_for_as_long_as_nothing_succeeds(home, api):
    for attempt in 0, 1:
        fail(home, 1, "HTTP 429: Monthly spend limit", 5 * HOUR_S - attempt * 601)
    assert found(api) == []
    fail(home, 1, "HTTP 429: Monthly spend limit", 5 * HOUR_S - 1202)
    finding = only(api, "provider_errors")
    assert (finding["severity"], age_of(finding)) == ("critical", 300)
    assert finding["message"].startswith("3 calls to the provider nous failed (HTTP 429)")


def test_failures_of_last_month_are_over(home, api):
    fail(home, 9, age_s=30 * DAY_S)
    assert found(api) == []


def test_a_count_that_rotation_may_have_cut_says_at_least(home, api):
    fail(home, 700)
    (home / "logs/agent.log").rename(home / "logs/agent.log.1")
    fail(home, 2, age_s=30)
    assert only(api, "provider_errors")["message"].startswith("At least 702 calls")


def test_a_refused_key_counts_at_once_unless_there_is_another(home, api):
    fail(home, 1, "HTTP 401: Incorrect key sk-abcdefghijklmnop")
    finding = only(api, "provider_errors")
    assert (finding["facts"]["refused"], finding["command"]) == (True, "hermes auth list")
    assert "abcdefgh" not in str(finding)
    use(home)
    keys(home, nous=[key("dead"), key("ok")])
    assert found(api) == []


def test_a_fallback_softens_an_outage_and_a_new_provider_ends_it(home, api):
    use(home, "nous", "openai")
    fail(home, 6, age_s=2 * HOUR_S)
    answer(home, HOUR_S, "openai")
    finding = only(api, "provider_errors")
    assert (finding["severity"], finding["facts"]["stand_in"]) == ("warning", "openai")
    use(home, "openai")
    assert found(api) == []


@pytest.mark.slow
def test_a_saved_reply_is_a_success_where_the_log_has_no_calls(home, db, api):
    db.connection.execute("ALTER TABLE messages ADD finish_reason")
    begin(db)
    fail(home, 6)
    db.add_message("s", time.time() - 30, "assistant", "The provider failed.")
    assert found(api) == DOWN
    db.add_message("s", time.time() - 20, "assistant", "Done.", finish_reason="stop")
    assert found(api) == []


@pytest.mark.parametrize("tokens", [{"access_token": "a"}, {"tokens": {"refresh_token": "r"}}])
def test_a_revoked_login_is_critical_until_the_next_sign_in(home, api, tokens):
    def log_in(**state):
        state["last_auth_error"] = {"relogin_required": True, "at": ago(6 * HOUR_S)}
        write_json(
            home / "auth.json", {"providers": {"nous": state}, "credential_pool": {"nous": []}}
        )

    use(home)
    log_in()
    log(home, 120, NO_LOGIN)
    finding = only(api, "credentials_unusable")
    assert (finding["severity"], finding["fix"]) == ("critical", "Sign in again.")
    assert (finding["command"], age_of(finding)) == ("hermes auth add nous", 360)
    [provider] = api.items("system")[0]["providers"]
    assert (provider["state"], provider["usable_credentials"]) == ("dead", 0)
    log_in(**tokens)
    assert found(api) == []


def test_only_a_provider_that_is_needed_and_has_no_key_left_counts(home, api):
    use(home, "nous", "openai")
    for pools, expected in [
        ({"nous": [key("dead"), key("ok")], "xai": [key("dead")]}, []),
        ({"nous": [key("exhausted", 2 * HOUR_S, 429)]}, []),
        ({"nous": [key("exhausted", 60, 429)]}, [("critical", "nous")]),
        ({"openai": [key("dead")]}, [("warning", "openai")]),
    ]:
        keys(home, **pools)
        assert found(api) == [("credentials_unusable", *each) for each in expected]


def test_dead_keys_are_one_finding_until_a_call_succeeds(home, api):
    use(home)
    keys(home, nous=[key("dead")])
    fail(home, 6, "HTTP 401: No", 900)
    assert age_of(only(api, "credentials_unusable")) == 15
    answer(home, 10)
    assert found(api) == []
    assert api.items("system")[0]["providers"][0]["state"] == "ok"


def test_a_missing_key_shows_only_in_the_log(home, api):
    use(home)
    keys(home)
    os.utime(home / "auth.json", (1, 1))
    log(home, HOUR_S, NO_LOGIN)
    assert only(api, "credentials_unusable")["facts"]["cause"] == "missing"
    answer(home, 10)
    assert found(api) == []


@pytest.mark.parametrize("fails_again", [False, True])
def test_a_login_failure_that_was_mended_does_not_count_against_the_next_provider(
    home, api, fails_again
):
    log(home, 3 * HOUR_S, NO_LOGIN)
    answer(home, 2 * HOUR_S, "custom")
    use(home)
    os.utime(home / "config.yaml", (time.time() - HOUR_S,) * 2)
    log(home, 60, NO_LOGIN, times=3 * fails_again)
    assert found(api) == [("credentials_unusable", "critical", "nous")] * fails_again
