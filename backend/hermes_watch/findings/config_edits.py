"""The findings for an edit of our own config file that is not in use."""

from pathlib import Path

from hermes_watch.core.checks import Finding, Kind, identify
from hermes_watch.core.model import Model
from hermes_watch.core.wording import link


class InvalidConfigFacts(Model):
    file: str
    reason: str


class PendingConfigFacts(Model):
    file: str
    settings: list[str]


CONFIG_INVALID = Kind("config_invalid", InvalidConfigFacts, rank=31)
CONFIG_NEEDS_RESTART = Kind("config_needs_restart", PendingConfigFacts, rank=32)


def config_invalid(path: Path, reason: str) -> Finding:
    return Finding(
        id=identify(CONFIG_INVALID.name, None),
        kind=CONFIG_INVALID.name,
        severity="warning",
        profile=None,
        subject=path.name,
        message=f"{path} cannot be used, so the last good settings stay: {reason.rstrip('.')}.",
        facts=InvalidConfigFacts(file=str(path), reason=reason),
        link=link("system"),
        fix="Correct the file. Until then, hermes-watch cannot be started again.",
    )


def config_needs_restart(path: Path, names: list[str]) -> Finding:
    return Finding(
        id=identify(CONFIG_NEEDS_RESTART.name, None),
        kind=CONFIG_NEEDS_RESTART.name,
        # Whoever replaces a token expects the old one to stop working.
        severity="warning" if "token" in names else "info",
        profile=None,
        subject=path.name,
        message=f"{path} changes {', '.join(names)}, which only a restart applies.",
        facts=PendingConfigFacts(file=str(path), settings=names),
        link=link("system"),
        fix="Restart hermes-watch.",
    )
