import pytest

from hermes_watch.hermes.logs import events
from hermes_watch.hermes.logs.owners import Reviews

REVIEW = "conversation turn: session=s history=9 msg='Review the conversation above and update'"
TURN = "conversation turn: session=s history=9 msg='Go on'"


def parse_line(text):
    return events.parse_line(text.encode())


def line(message, clock="09:30:12"):
    return f"2026-01-05 {clock},345 INFO [s] agent.conversation_loop: {message}"


def call(number):
    return f"API call #{number}: model=m provider=p in=10 out=1 total=11 latency=0.1s"


def test_a_call_with_every_suffix():
    found = parse_line(
        line(
            "API call #7: model=acme/m 1 provider=openrouter in=41200 out=310 total=41510 "
            "latency=3.4s cache=39000/41200 (95%) write=200 upstream=Big Co in_summed=server_tools"
        )
    )
    assert (found.session_id, found.model, found.prompt_tokens) == ("s", "acme/m 1", 41200)
    assert (found.cache_read_tokens, found.cache_write_tokens) == (39000, 200)
    assert (found.latency_s, found.prompt_is_summed) == (3.4, True)


def test_a_call_without_usage_has_unknown_tokens():
    found = parse_line(line("API call #1: model=m provider=p in=? out=? total=? usage=unavailable"))
    assert found.prompt_tokens is found.output_tokens is None


def test_a_call_that_the_user_quoted_is_no_call():
    assert parse_line(line(f"tool terminal said: {line(call(1))}")) is None


def test_a_review_is_told_from_the_turn_that_overlaps_it():
    ended = "Turn ended: reason=x api_calls=2/16"
    messages = [call(8), REVIEW, call(1), TURN, call(9), call(2), ended, call(3)]
    reviews = Reviews()
    followed = [reviews.follow(parse_line(line(message))) for message in messages]
    assert followed == [False, True, True, False, False, True, True, False]


def test_a_review_that_died_does_not_claim_the_resumed_conversation():
    lines = line(REVIEW), line(TURN, "11:00:00"), line(call(1), "11:00:02")
    reviews = Reviews()
    assert [reviews.follow(parse_line(text)) for text in lines] == [True, False, False]


@pytest.mark.parametrize("ending", ["Turn ended: reason=x api_calls=0/16", TURN])
def test_nothing_is_remembered_of_a_review_that_is_over(ending):
    reviews = Reviews()
    for text in line(REVIEW), line(TURN), line(ending, "11:00:00"):
        reviews.follow(parse_line(text))
    assert reviews == Reviews()
