"""Reads the state of each credential in auth.json. No token, key, label or message is kept."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from hermes_watch.hermes.files import read_json_map
from hermes_watch.hermes.values import as_count, as_epoch, as_list, as_map, as_number, as_time
from hermes_watch.units import HOUR_S

# Hermes rests a credential this long, by HTTP status, where the provider names no time.
_COOLDOWNS_S = {401: 300}
_COOLDOWN_S = HOUR_S
_TOKENS = "access_token", "refresh_token"

AuthType = Literal["api_key", "oauth"]


@dataclass(frozen=True)
class Credential:
    auth_type: AuthType | None
    status: Literal["ok", "exhausted", "dead"] | None = None
    status_at: float | None = None
    error_code: int | None = None
    rests_until: float | None = None


@dataclass(frozen=True)
class Credentials:
    active_provider: str | None = None
    by_provider: dict[str, list[Credential]] = field(default_factory=dict)


def read_credentials(path: Path) -> Credentials:
    stored = read_json_map(path, "a map of providers")
    found = {name: [_login(as_map(s))] for name, s in as_map(stored.get("providers")).items()}
    for name, entries in as_map(stored.get("credential_pool")).items():
        if pool := [_credential(entry) for entry in as_list(entries) if isinstance(entry, dict)]:
            found[name] = pool
    active = stored.get("active_provider")
    return Credentials(active if isinstance(active, str) and active in found else None, found)


def _login(state: dict[str, Any]) -> Credential:
    """Hermes deletes the tokens of a revoked login. Its note of the error outlives a new login."""
    error, tokens = as_map(state.get("last_auth_error")), as_map(state.get("tokens")) | state
    if error.get("relogin_required") and not any(map(tokens.get, _TOKENS)):
        return Credential("oauth", "dead", _instant(error.get("at")))
    return Credential("oauth")


def _credential(entry: dict[str, Any]) -> Credential:
    auth_type, status = entry.get("auth_type"), entry.get("last_status")
    at, code = _instant(entry.get("last_status_at")), as_count(entry.get("last_error_code"))
    cooled_at = at and at + _COOLDOWNS_S.get(code or 0, _COOLDOWN_S)
    return Credential(
        auth_type if auth_type in ("api_key", "oauth") else None,
        status if status in ("ok", "exhausted", "dead") else None,
        at,
        code if code and code < 600 else None,
        _instant(entry.get("last_error_reset_at")) or cooled_at,
    )


def _instant(value: object) -> float | None:
    """Accepts seconds, milliseconds or an ISO time."""
    if moment := as_time(value):
        return as_epoch(moment.timestamp())
    return as_epoch(value) or as_epoch((as_number(value) or 0) / 1000)
