"""Settings, from flags, then HERMES_WATCH_* variables, then the TOML file."""

import ipaddress
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

from hermes_watch.scenario import Scenario, ScenarioName

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
_Rate = Annotated[float, Field(ge=0, le=1e9, strict=True)]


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
    prices: dict[str, ConfiguredPrice] = {}
    budgets: Budgets = Budgets()
    ink_dir: Annotated[list[UserPath], NoDecode] = []
    scenarios: dict[ScenarioName, Scenario] = {}

    @field_validator("host")
    @classmethod
    def _loopback_only(cls, host: str) -> str:
        if not is_loopback(host):
            raise ValueError(f"{host} is not a loopback address, and only loopback is served")
        return host

    @field_validator("allowed_host", mode="before")
    @classmethod
    def _split_names(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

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
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}") from None
    return {key.replace("-", "_"): value for key, value in values.items()}
