"""Conversations that the real Hermes wrote, against what its model server was really sent."""

import json
from collections import Counter

import pytest

from tests.support.homes import reference_material


@pytest.fixture
def conversations(recorded):
    return recorded.api.by("id", "conversations", profile="default")


@pytest.fixture
def model_requests(recorded):
    path = reference_material(f"homes/{recorded.home.name}.requests.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_chains_links_compactions_and_usage_match(recorded):
    for profile, truth in recorded.profiles:
        ours = recorded.api.by("id", "conversations", profile=profile)
        assert len(ours) == len(truth["tables"]["conversations"])
        for expected in truth["tables"]["conversations"]:
            found = ours[expected["session_ids"][0]]
            for field in ("session_ids", "relation", "compactions"):
                assert found[field] == expected[field]
            # Hermes's tables miss some calls that its log has.
            assert found["total_tokens"] >= expected["total_tokens"]
            if found["relation"] != "subagent":
                spent = recorded.api.get("costs", conversation=found["id"], profile=profile)
                assert found["tree"]["total_tokens"] == spent["overall"]["total_tokens"]
            context = recorded.api.get(f"conversations/{found['id']}/messages", view="context")
            assert context["problems"] == []


def test_the_prompts_are_the_conversations_own_and_never_a_reviews(
    recorded, conversations, model_requests
):
    reported = [r for r in model_requests if r["usage_sent"]]
    own = Counter(r["prompt_tokens"] for r in reported if r["kind"] != "background_review")
    for conversation in conversations.values():
        report = recorded.api.get(f"conversations/{conversation['id']}/context")
        if report["prompt_source"] == "measured":
            assert Counter(report["prompt_tokens"]) <= own
        if conversation["context_source"] == "measured":
            assert conversation["context_tokens"] == report["prompt_tokens"][-1]
    for label in {r["label"] for r in reported if r["label"].startswith("compact")}:
        sent = [r["prompt_tokens"] for r in reported if (r["label"], r["kind"]) == (label, "main")]
        [found] = [c for c in conversations.values() if label in (c["title"] or "")]
        assert (found["context_tokens"], found["context_source"]) == (sent[-1], "measured")
        assert recorded.api.get(f"conversations/{found['id']}/context")["prompt_tokens"] == sent


def test_a_compacted_conversation_has_each_message_once_and_keeps_its_tail(
    recorded, conversations, model_requests
):
    reviews = [c for c in conversations.values() if (c["title"] or "").startswith("Spec review")]
    assert reviews
    for conversation in reviews:
        route = f"conversations/{conversation['session_ids'][-1]}/messages"
        history = recorded.api.get(route)
        turn = ["user", *["assistant", "tool"] * 4, "assistant"]
        assert [m["role"] for m in history["items"]] == ["user", "assistant", *turn * 4]
        assert min(m["content_chars"] for m in history["items"] if m["tool"]) > 7000
        assert all(c["tokens_before"] > c["tokens_after"] for c in history["compactions"])
        label = conversation["title"].split()[-1]
        last = [r for r in model_requests if (r["label"], r["kind"]) == (label, "main")][-1]
        context = recorded.api.items(route, view="context")
        # The request also held the system prompt, and the context now also holds the reply.
        assert len(context) == last["request_messages"]
        assert [m["label"] for m in context].count("summary") == 1
        assert context[-1]["content"] == "Part 4 is read."


def test_subagents_are_under_the_call_that_started_them(recorded, conversations):
    [parent] = [c for c in conversations.values() if c["subagents"]]
    children = [c for c in conversations.values() if c["parent_id"] == parent["id"]]
    calls = recorded.api.get(f"conversations/{parent['id']}")["recent_tool_calls"]
    [call] = [call for call in calls if call["name"] == "delegate_task"]
    assert sorted(call["subagent_ids"]) == sorted(child["id"] for child in children)
    assert parent["tree"]["cost_usd"] == pytest.approx(
        sum(c["cost_usd"] for c in [parent, *children])
    )


def test_a_word_in_a_kept_message_is_found_once(recorded):
    hits = recorded.api.items("search", q="Read part 2 of the spec (compact-split)")
    assert [hit["role"] for hit in hits if hit["label"] != "summary"] == ["user"]


def test_a_real_system_prompt_is_split_and_a_real_dump_names_the_tools(recorded, conversations):
    pages = [recorded.api.get(f"conversations/{each}/prompt") for each in conversations]
    parts = [part for page in pages for part in page["items"]]
    texts = {part["name"]: part["text"] for part in parts if part["text"]}
    assert texts["skill index"].endswith("</available_skills>")
    assert "USER PROFILE" in texts["USER.md"]
    assert not any("Conversation started" in p["text"] for p in parts if p["kind"] == "memory")
    assert "terminal" in {part["toolset"] for part in parts}
    assert "request_dump" in {page["schema_source"] for page in pages}


def test_chinese_in_a_real_tool_call_is_found(recorded):
    assert "tool_call" in recorded.api.column("search", "part", q="部署窗口")
