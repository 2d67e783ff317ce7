"""Settings, from flags, then HERMES_WATCH_* variables, then the TOML file."""

import ipaddress
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

from hermes_watch.scenario import Scenario, ScenarioName
from hermes_watch.typos import likely_typo


def _expand_user(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]!r} names no user; for your own folder write ~/") from None


UserPath = Annotated[Path, AfterValidator(_expand_user)]
_Rate = Annotated[float, Field(ge=0, le=1e9, strict=True)]
_Amount = Annotated[float, Field(gt=0, le=1e6, strict=True)]
_Percent = Annotated[float, Field(gt=0, le=100, strict=True)]
_Repeats = Annotated[int, Field(ge=2, le=500, strict=True)]
_Tokens = Annotated[int, Field(gt=0, strict=True)]
_Delay = Annotated[float, Field(ge=0, le=86_400, strict=True)]

Severity = Literal["info", "warning", "critical"]
# Within a severity, findings are ranked in this order.
FindingKind = Literal[
    "gateway_down", "scheduler_down", "source_unreadable", "provider_errors", "tool_loop",
    "compaction_loop", "spend_spike", "over_budget", "memory_leak", "cron_failing",
    "cron_undelivered", "cron_overdue", "cron_never_fires", "context_high", "never_compacted",
    "orphan_processes", "database_growth", "memory_full", "skill_broken", "unpriced_usage",
]  # fmt: skip


class SettingsError(Exception):
    """The settings cannot be used. The message is one line for the person who wrote them."""


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ConfiguredPrice(_Section):
    """US dollars per million tokens."""

    input: _Rate
    output: _Rate
    cache_read: _Rate | None = None
    cache_write: _Rate | None = None


class Budgets(_Section):
    daily_usd: float | None = Field(None, gt=0, strict=True)
    monthly_usd: float | None = Field(None, gt=0, strict=True)
    warn_at_percent: float = Field(80, gt=0, le=100, strict=True)


class Thresholds(_Section):
    """docs/findings.md says which rule each belongs to."""

    ignore: list[FindingKind] = []
    gateway_abandoned_days: _Amount = 30
    overdue_minutes: _Amount = 5
    active_hours: _Amount = 48
    context_percent: _Percent = 80
    context_critical_percent: _Percent = 95
    never_compacted_tokens: _Tokens = 200_000
    compactions: _Repeats = 4
    compaction_minutes: _Amount = 60
    tool_repeats: _Repeats = 5
    tool_failures: _Repeats = 8
    provider_errors: _Repeats = 10
    provider_errors_in_a_row: _Repeats = 5
    provider_minutes: _Amount = 30
    spike_factor: _Amount = 3
    spike_hour_usd: _Amount = 2
    spike_day_usd: _Amount = 10
    unpriced_tokens: _Tokens = 1_000_000
    leak_mb_per_hour: _Amount = 5
    leak_critical_hours: _Amount = 6
    orphan_mb: _Amount = 200
    mcp_copies: _Repeats = 3
    memory_percent: _Percent = 90
    database_mb: _Amount = 5120
    database_mb_per_day: _Amount = 500
    wal_mb: _Amount = 256


class Alerts(_Section):
    urls: list[SecretStr] = []
    min_severity: Severity = "warning"
    open_after_s: _Delay = 30
    clear_after_s: _Delay = 300
    dashboard_url: str | None = None

    @field_validator("urls", mode="before")
    @classmethod
    def _one_or_many(cls, urls: object) -> object:
        return [urls] if isinstance(urls, str) else urls


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HERMES_WATCH_", env_ignore_empty=True)

    home: UserPath | None = None
    host: str = "127.0.0.1"
    port: int = Field(9330, ge=0, le=65535)
    state_dir: UserPath | None = None
    config: UserPath | None = None
    open: bool = False
    demo: bool = False
    poll: bool = False
    allowed_host: Annotated[list[str], NoDecode] = []
    base_path: str = ""
    token: SecretStr | None = None
    prices: dict[str, ConfiguredPrice] = {}
    budgets: Budgets = Budgets()
    findings: Thresholds = Thresholds()
    alerts: Alerts = Alerts()
    ink_dir: Annotated[list[UserPath], NoDecode] = []
    scenarios: dict[ScenarioName, Scenario] = {}

    def url(self, port: int) -> str:
        """Where a client on this machine finds the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{port}{self.base_path}"

    @field_validator("host")
    @classmethod
    def _bare_address(cls, host: str) -> str:
        if (
            not re.fullmatch(r"[\w.:%-]+", host := host.strip("[]"), re.ASCII)
            or host.count(":") == 1
        ):
            raise ValueError("use an address or a name alone, such as 0.0.0.0")
        return host

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        # An empty one is most likely a variable that was not set, so it must not mean "none".
        if not re.fullmatch(r"[ -~]{1,1000}", text := token.get_secret_value().strip()):
            raise ValueError("use 1 to 1,000 printable ASCII characters")
        return SecretStr(text)

    @field_validator("allowed_host", mode="before")
    @classmethod
    def _split_names(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("allowed_host")
    @classmethod
    def _names_only(cls, names: list[str]) -> list[str]:
        for name in names:
            if host_name(name) is None:
                raise ValueError(f"{name} is not a host name; give one such as hermes.example")
        return names

    @field_validator("ink_dir", mode="before")
    @classmethod
    def _split_folders(cls, folders: object) -> object:
        return [*filter(None, folders.split(os.pathsep))] if isinstance(folders, str) else folders

    @field_validator("base_path")
    @classmethod
    def _normalise_base_path(cls, path: str) -> str:
        if not re.fullmatch(r"[\w~./-]*", path, re.ASCII):
            raise ValueError("use a path such as /hermes")
        return "".join(f"/{part}" for part in path.split("/") if part)


def host_name(authority: str) -> str | None:
    """Without the port, and without the brackets of an IPv6 address."""
    found = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?", authority.lower())
    return found[1] or found[2] if found else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def load_settings(**flags: Any) -> Settings:
    """Settings from all three places. A flag that is None was not given."""
    try:
        settings = Settings(**{name: value for name, value in flags.items() if value is not None})
        if settings.config is None:
            return settings
        return Settings(**_read_config(settings.config) | settings.model_dump(exclude_unset=True))
    except ValidationError as error:
        first = error.errors()[0]
        reason = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        where = ".".join(p for p in first["loc"] if isinstance(p, str) and p != "[key]")
        raise SettingsError(f"{where}: {reason.removeprefix('Value error, ')}") from None
    except VariableError as error:
        raise SettingsError(f"{error}: give it as JSON") from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        # Not only TOMLDecodeError: a number with thousands of digits raises a plain one.
        line = re.search(r"at line (\d+)", str(error))
        typo = likely_typo(text, int(line[1]), "TOML") if line else ""
        raise SettingsError(f"{path}: not valid TOML: {error}.{typo}") from None
    return {key.replace("-", "_"): value for key, value in values.items()}
