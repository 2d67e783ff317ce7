"""Settings, from flags, then HERMES_WATCH_* variables, then the TOML file."""

import ipaddress
import os
import re
import tomllib
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

from hermes_watch.core.checks import Severity
from hermes_watch.core.model import Section, Token
from hermes_watch.errors import SettingsError
from hermes_watch.features.benchmarks.scenario import Scenario, ScenarioName
from hermes_watch.features.costs.settings import Budgets, ConfiguredPrice
from hermes_watch.features.machines.settings import Machines
from hermes_watch.features.transcripts.settings import TranscriptLimits
from hermes_watch.findings.kinds import FindingKind, Thresholds
from hermes_watch.hermes.typos import likely_typo

# Programs import the sections of the config from here, wherever they are defined.
__all__ = [
    "Alerts", "Budgets", "ConfiguredPrice", "FindingKind", "Settings", "SettingsError", "Severity",
    "Thresholds", "UserPath", "host_name", "is_loopback", "load_settings",
]  # fmt: skip


def _expand_user(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]!r} names no user; for your own folder write ~/") from None


def _web_address(url: SecretStr) -> SecretStr:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", text := url.get_secret_value().strip()):
        raise ValueError("use an address that begins with https:// or http://")
    return SecretStr(text)


_WebAddress = Annotated[SecretStr, AfterValidator(_web_address)]
UserPath = Annotated[Path, AfterValidator(_expand_user)]
_Delay = Annotated[float, Field(ge=0, le=86_400, strict=True)]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Alerts(Section):
    urls: list[SecretStr] = Field(default_factory=list)
    min_severity: Severity = "warning"
    open_after_s: _Delay = 30
    clear_after_s: _Delay = 300
    dashboard_url: str | None = None
    heartbeat_url: _WebAddress | None = None
    heartbeat_every_s: Annotated[_Delay, Field(ge=1)] = 60
    digest_at: time | None = None
    digest_on: Weekday | None = None

    @field_validator("urls", mode="before")
    @classmethod
    def _one_or_many(cls, urls: object) -> object:
        return [urls] if isinstance(urls, str) else urls

    @field_validator("digest_at", mode="before")
    @classmethod
    def _time_of_day(cls, at: object) -> time | None:
        """Pydantic would read a bare hour as seconds, and refuse 8:00."""
        found = re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?", str(at).strip())
        if at is not None and not found:
            raise ValueError('use a time of day such as "08:00"')
        return time(int(found[1]), int(found[2] or 0)) if found else None

    @field_validator("digest_on", mode="before")
    @classmethod
    def _needs_an_hour(cls, day: object, known: ValidationInfo) -> object:
        if day is not None and known.data.get("digest_at") is None:
            raise ValueError("set digest_at as well")
        return day.strip().lower() if isinstance(day, str) else day


class Otlp(Section):
    endpoint: _WebAddress | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)

    @field_validator("headers")
    @classmethod
    def _fit_a_request(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        values = {name: value.get_secret_value().strip() for name, value in headers.items()}
        if not all(
            re.fullmatch(r"[\w.-]+", name, re.ASCII) and re.fullmatch(r"[ -~]+", value)
            for name, value in values.items()
        ):
            raise ValueError("use names such as X-Api-Key, and values of printable ASCII")
        return {name: SecretStr(value) for name, value in values.items()}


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
    token: Token | None = None
    allow_actions: bool = False
    prices: dict[str, ConfiguredPrice] = {}
    budgets: Budgets = Budgets()
    findings: Thresholds = Thresholds()
    alerts: Alerts = Alerts()
    otlp: Otlp = Otlp()
    machines: Machines = {}
    ink_dir: Annotated[list[UserPath], NoDecode] = []
    keep_transcripts: bool = False
    transcripts: TranscriptLimits = TranscriptLimits()
    scenarios: dict[ScenarioName, Scenario] = {}

    _loaded: "tuple[ConfigFile, Settings] | None" = None

    @property
    def loaded(self) -> "tuple[ConfigFile, Settings] | None":
        """This is the file that `load_settings` read, and what it gave before any later change."""
        return self._loaded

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
    """Without the port, a full name's last dot, or the brackets of an IPv6 address."""
    found = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+?)\.?)(?::\d+)?", authority.lower())
    return found[1] or found[2] if found else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def default_config() -> Path:
    return platformdirs.user_config_path("hermes-watch", appauthor=False).absolute() / "config.toml"


def load_settings(**flags: Any) -> Settings:
    """Settings from all three places. A flag that is None was not given."""
    given = checked_settings({name: value for name, value in flags.items() if value is not None})
    if given.demo and given.config is None:
        # The user's own transcripts and budgets do not belong in an invented home.
        return given
    file = ConfigFile((given.config or default_config()).absolute(), given)
    settings = file.load()
    settings._loaded = file, settings.model_copy()
    return settings


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    overrides: Settings
    """These come from flags and variables."""

    def load(self) -> Settings:
        """A file that the user named must exist, and the default one need not."""
        if self.overrides.config is None and not os.path.lexists(self.path):
            return self.overrides.model_copy()
        return self.settings_from(read_config(self.path))

    def settings_from(self, text: str) -> Settings:
        try:
            return checked_settings(_parse(text) | self.overrides.model_dump(exclude_unset=True))
        except SettingsError as error:
            raise SettingsError(f"{self.path}: {error}") from None


def checked_settings(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        where = ".".join(p for p in first["loc"] if isinstance(p, str) and p != "[key]")
        raise SettingsError(f"{where}: {reason.removeprefix('Value error, ')}") from None
    except VariableError as error:
        raise SettingsError(f"{error}: give it as JSON") from None


def read_config(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        # Not only TOMLDecodeError: a number with thousands of digits raises a plain one.
        line = re.search(r"at line (\d+)", str(error))
        typo = likely_typo(text, int(line[1]), "TOML") if line else ""
        raise SettingsError(f"not valid TOML: {error}.{typo}") from None
    return {key.replace("-", "_"): value for key, value in values.items()}
