"""Two invented machines. They are answered here, so the demo contacts no host."""

import time
from datetime import UTC, datetime
from typing import Any

import httpx

from hermes_watch.core.core import Core
from hermes_watch.demo.files import iso
from hermes_watch.features.machines import MachinePoller
from hermes_watch.features.machines.settings import MachineSettings
from hermes_watch.units import HOUR_S

MACHINES = {
    "vps": MachineSettings(url="https://vps.example:9330"),
    "old-laptop": MachineSettings(url="http://old-laptop.example:9330"),
}
_USD_A_DAY, _TURN_S = 1.8, 240


def answer_for_machines(core: Core) -> None:
    started = time.time()

    def answer(request: httpx.Request) -> httpx.Response:
        if request.url.host != "vps.example":
            raise httpx.ConnectError("It is switched off.")
        return httpx.Response(200, json=_answers(core, started)[request.url.path])

    core.service(MachinePoller).transport = httpx.MockTransport(answer)


def _answers(core: Core, started: float) -> dict[str, Any]:
    now = datetime.now(UTC).astimezone(zone := core.zone(None))
    today_usd = _USD_A_DAY * (now.hour + 1) / 24
    finding: dict[str, Any] = {
        "id": "5c1f0e7a92b4",
        "kind": "cron_undelivered",
        "severity": "warning",
        "profile": "default",
        "message": "The result of the job Price watch was not delivered.",
        "detail": "Telegram: chat not found",
        "facts": {
            "job_id": "7d3e5b1a9c02",
            "name": "Price watch",
            "last_run_at": iso(started - 2 * HOUR_S),
            "next_run_at": None,
            "error": "Telegram: chat not found",
            "obstacle": None,
        },
        "since": iso(started - 2 * HOUR_S),
        "link": "/cron",
        "fix": "Check where the job delivers to.",
        "snoozed_until": None,
    }
    turn = {
        "id": "1",
        "conversation_id": "backups",
        "profile": "default",
        "title": "Check last night's backups",
        "source": "telegram",
        "state": "running",
        "started_at": iso(now.timestamp() // _TURN_S * _TURN_S),
        "waiting_on": {"kind": "tool", "name": "terminal"},
    }
    return {
        "/api/status": {"home": "/srv/hermes", "home_exists": True, "home_id": "invented"},
        "/api/sessions": _page(),
        "/api/findings": _page(finding) | {"open": {"critical": 0, "warning": 1, "info": 0}},
        "/api/turns": _page(turn),
        "/api/costs/budgets": {
            "today": _usage(today_usd),
            "month": _usage(today_usd + _USD_A_DAY * (now.day - 1)),
            "pace_usd_per_day": _USD_A_DAY,
            "timezone": str(zone),
            "partial": False,
            "problems": [],
        },
        "/api/costs": {"overall": _usage(today_usd)},
    }


def _page(*items: object) -> dict[str, Any]:
    return {"items": items, "total": len(items), "problems": []}


def _usage(usd: float) -> dict[str, float]:
    return {"cost_usd": round(usd, 4), "unpriced_tokens": 0, "partly_priced_tokens": 0}
