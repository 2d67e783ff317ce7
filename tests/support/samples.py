"""A good sample of each format, with every field that we read."""

import json
import time

from hermes_watch.demo.files import iso

NOW = int(time.time())
EARLIER, LATER = iso(NOW - 7200), iso(NOW + 600)
WALL = time.strftime("%Y-%m-%d %H:%M:%S,000", time.gmtime(NOW - 7200))

_JOB = {
    "id": "tides", "name": "Tides", "state": "scheduled", "enabled": True, "prompt": "Look.",
    "next_run_at": LATER, "last_run_at": EARLIER, "created_at": EARLIER, "last_status": "error",
    "last_error": "No", "last_delivery_error": "No", "paused_reason": None, "skills": ["tea"],
    "repeat": {"times": 9, "completed": 2}, "run_claim": {"at": EARLIER}, "no_agent": False,
    "quota_hold_until": EARLIER, "model": "large", "script": "a.sh", "deliver": "local",
}  # fmt: skip
_SCHEDULES = [
    {"kind": "interval", "minutes": 30, "display": "every 30m"},
    {"kind": "cron", "expr": "0 9 * * 1"},
    {"kind": "once", "run_at": LATER},
]
_ROUTE = {"default": "large", "provider": "anthropic", "base_url": "http://box.invalid/v1"}
_RATES = {"input": 3, "output": 15, "cache_read": 0.3}

DOCUMENTS = {
    "config.yaml": {
        "model": _ROUTE | {"context_length": 9000, "max_tokens": 900},
        "fallback_providers": [{"model": "small", "provider": "openrouter"}],
        "custom_providers": [_ROUTE | {"models": {"large": {"context_length": 9000}}}],
        "compression": {
            "enabled": True, "threshold": 0.5, "threshold_tokens": 900, "target_ratio": 0.2,
            "protect_first_n": 1, "protect_last_n": 1, "model_thresholds": {"large": 0.6},
        },
        "auxiliary": {"compression": {"model": "small", "context_length": 8000}},
        "memory": {"memory_char_limit": 40, "user_char_limit": 40, "provider": "none"},
        "skills": {"disabled": ["a"], "platform_disabled": {"cli": ["a"]}, "external_dirs": ["x"]},
        "plugins": {"enabled": ["weather"], "disabled": ["other"]},
        "mcp_servers": {"tables": {"command": "serve", "args": ["now"], "enabled": True}},
        "cron": {"provider": "builtin"}, "toolsets": ["kanban"], "timezone": "Asia/Tokyo",
    },
    "cron/jobs.json": {
        "jobs": [_JOB | {"id": f"tides{n or ''}", "schedule": s} for n, s in enumerate(_SCHEDULES)]
    },
    "skills/.usage.json": {
        "old-deploy": {
            "use_count": 1, "view_count": 1, "patch_count": 1, "last_used_at": EARLIER,
            "last_patched_at": EARLIER, "created_at": EARLIER, "pinned": True, "state": "stale",
        }
    },
    "skills/.hub/lock.json": {"installed": {"tea": {"install_path": "kitchen/tea"}}},
    "plugins/weather/plugin.yaml": {"name": "w", "version": "1", "description": "d", "kind": "k"},
    "gateway_state.json": {
        "pid": 2**22 + 1, "start_time": 9, "argv": ["hermes"], "gateway_state": "running",
        "exit_reason": "No", "active_agents": 1, "updated_at": EARLIER, "served_profiles": ["a"],
        "platforms": {
            "slack": {"state": "fatal", "error_message": "", "updated_at": LATER, "writer_pid": 9}
        },
    },
    "gateway.pid": {"pid": 2**22 + 1, "start_time": 9, "argv": ["hermes"]},
    "state/gateway.heartbeat": {"updated_at": EARLIER},
    "processes.json": [{"pid": 2**22 + 1, "host_start_time": 9, "pid_scope": "host"}],
    "auth.json": {
        "active_provider": "nous", "providers": {"nous": {}},
        "credential_pool": {
            "anthropic": [{
                "auth_type": "oauth", "last_status": "exhausted", "last_status_at": NOW,
                "last_error_code": 429, "last_error_reset_at": LATER,
            }]
        },
    },
    "models_dev_cache.json": {
        "anthropic": {"models": {"large": {
            "limit": {"context": 9000}, "cost": _RATES | {"context_over_200k": _RATES}
        }}}
    },
    "cache/openrouter_model_metadata.json": {
        "small": {"context_length": 8000, "pricing": {"prompt": "0.01", "completion": "0.02"}}
    },
    "context_length_cache.yaml": {"context_lengths": {"large@http://box.invalid/v1": 4096}},
    "sessions/sessions.json": {"key": {"session_id": "chat", "last_prompt_tokens": 900}},
    "logs/memwatch/tui-1.jsonl": [
        {"t": NOW - 9000 + 300 * n, "rss_kb": 9000 + n, "heap_used_kb": 900, "mounted": 9}
        for n in range(20)
    ],
    "../ink/note.jsonl": [
        {"ts": EARLIER, "eid": eid, **event}
        for eid, event in enumerate([
            {"type": "user", "content": "the tide"},
            {"type": "assistant", "content": "Noon", "model": "m", "usage": {"totalTokens": 9}},
            {"type": "inbox", "rendered": "Mail", "token": "a-long-token"},
            {"type": "activity", "content": "Went", "agentId": "a", "activityType": "walk"},
            {"type": "hook_injection", "content": "Note", "source": "hook"},
            {"type": "clone_fanout", "outcomes": [{"label": "a", "status": "ok", "summary": "s"}]},
            {"type": "local_tool_call", "tool": "t", "args": {"a": 1}, "result": "r", "status": ""},
            {"type": "context_evict", "refs": [{"eid": 2}, {"hash": "sha1:0"}]},
            {"type": "compaction", "summary": "So far", "summaryIndex": 1, "removedCount": 2,
             "keptEntries": [{"role": "user", "content": "the tide", "eid": 0}]},
            {"type": "provider_sample", "contextTokens": 900},
        ])
    ],
}  # fmt: skip

_LOG = [
    "INFO [chat] agent.loop: conversation turn: session=chat history=4 msg='Review the conversation above and '",  # noqa: E501
    "INFO [chat] agent.loop: API call #1: model=large provider=anthropic in=1000 out=100 total=1100 latency=1.5s cache=500/1000 (50%) write=9",  # noqa: E501
    "INFO [chat] agent.loop: context compression started: session=chat messages=9 tokens=~1,000",
    "INFO [chat] agent.loop: context compression done: session=chat messages=9->3 rough_tokens=~90",
    "INFO [chat] agent.loop: Turn ended: api_calls=1/90",
    "WARNING [chat] agent.loop: API call failed (attempt 1/3) provider=nous model=m summary=HTTP 429",  # noqa: E501
    "ERROR cron.scheduler: Job 'tides': delivery error\nTraceback (most recent call last):\nE: no",
]
TEXTS = {
    "logs/agent.log": "".join(f"{WALL} {line}\n" for line in _LOG),
    "memories/MEMORY.md": "One.\n§\nTwo,\nin lines.\n",
    "skills/kitchen/tea/SKILL.md": (
        "---\nname: tea\ndescription: 'Brews.'\nplatforms: [linux, macos]\nenvironments:\n"
        "  - kanban\nsince: 2026-01-05\nversion: 1.0\n---\n# Tea\n\nBoil.\n"
    ),
    "skills/.bundled_manifest": "tea:0123\n",
    "cron/ticker_heartbeat": f"{NOW}.5",
    "cron/output/tides/2026-01-05_12-00-00.md": (
        "# Cron Job: Tides (FAILED)\n\n**Job ID:** tides\n**Schedule:** 0 9 * * 1\n\n"
        "## Prompt\n\nLook.\n\n## Error\n\n```\nNo\n```\n"
    ),
}

_SPENT = {
    "model": "large", "billing_provider": "anthropic", "api_call_count": 2, "input_tokens": 900,
    "output_tokens": 90, "cache_read_tokens": 9, "estimated_cost_usd": 0.5, "actual_cost_usd": 0.4,
    "cost_status": "estimated",
}  # fmt: skip
_SESSION = _SPENT | {
    "source": "cli", "title": "Tides · now", "started_at": NOW - 900, "ended_at": NOW - 600,
    "end_reason": "compression", "archived": 0, "message_count": 4, "tool_call_count": 1,
    "system_prompt": "Be brief.", "session_key": "key", "rewind_count": 0, "cwd": "nowhere",
    "model_config": {"max_tokens": 9, "_usage_anchor": {"base_count": 1, "prompt_tokens": 9}},
}  # fmt: skip
_EDIT = {"action": "add", "target": "memory", "content": "the tide", "old_text": "One"}
_SAID = [
    {"role": "user", "content": "[CONTEXT COMPACTION] Earlier:\nthe tide"},
    {"role": "user", "content": "\0json:" + json.dumps([{"text": "the sea"}, {"type": "image"}])},
    {"role": "assistant", "reasoning": "Hm.",
     "tool_calls": [{"id": "c", "function": {"name": "memory", "arguments": _EDIT}}]},
    {"role": "tool", "tool_call_id": "c", "tool_name": "memory",
     "content": {"success": True, "error": None, "message": "Added", "exit_code": 0}},
]  # fmt: skip
# Lists and maps are stored as JSON.
TABLES = {
    "sessions": [
        _SESSION | {"id": "chat"},
        _SESSION | {"id": "next", "parent_session_id": "chat", "started_at": NOW - 600},
        _SESSION | {"id": "cron_tides_20260105_120000", "source": "cron", "ended_at": None},
    ],
    "messages": [
        said | {"session_id": name, "timestamp": NOW - 800, "active": 1, "compacted": 0}
        for name in ("chat", "next")
        for said in _SAID
    ],
    "session_model_usage": [
        _SPENT | {"session_id": "chat", "task": task, "first_seen": NOW - 800, "last_seen": NOW}
        for task in ("", "title")
    ],
}
