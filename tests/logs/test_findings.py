"""A provider that fails."""

import time
from datetime import UTC, datetime

from tests.support.findings import HOUR_S, found, only, prompt
from tests.support.homes import append_log, log_line


def fail(home, times, summary="HTTP 500: Internal server error", age_s=60):
    message = (
        "API call failed (attempt 1/3) error_type=InternalServerError thread=Thread-4 (run_agent):1"
        f" provider=custom base_url=http://127.0.0.1:1/v1 model=large summary={summary}"
    )
    when = f"{datetime.fromtimestamp(time.time() - age_s, UTC):%Y-%m-%d %H:%M:%S}"
    append_log(home, *[log_line("s", message, when, "WARNING")] * times)


def test_a_provider_is_down_after_five_failures_and_flaky_after_ten(home, api):
    fail(home, 20, age_s=HOUR_S)
    fail(home, 20, "HTTP 400: maximum context length exceeded")
    fail(home, 4)
    assert found(api) == []
    fail(home, 1)
    assert found(api) == [("provider_errors", "critical", "custom")]
    prompt(home, 100, age_s=50)
    assert found(api) == []
    fail(home, 5, age_s=40)
    prompt(home, 100)
    assert found(api) == [("provider_errors", "warning", "custom")]


def test_a_refused_key_counts_at_once(home, api):
    fail(home, 1, "HTTP 401: Incorrect key sk-abcdefghijklmnop")
    finding = only(api, "provider_errors")
    assert (finding["facts"]["refused"], finding["command"]) == (True, "hermes auth list")
    assert "abcdefgh" not in str(finding)
