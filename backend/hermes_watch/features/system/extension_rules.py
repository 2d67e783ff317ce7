"""An MCP server or a plugin that is enabled, and that Hermes cannot use."""

from collections.abc import Iterator

from hermes_watch.core.checks import Finding, Kind, identify
from hermes_watch.core.model import Model, time_of
from hermes_watch.core.wording import hermes, link
from hermes_watch.features.logs import FailureLimits, Failures, LogHealth
from hermes_watch.features.system.setup import ProfileSetup
from hermes_watch.hermes.logs.health import PARKED
from hermes_watch.units import DAY_S

# A parked server that has not failed again in three rounds of retries is back.
_PARKED_FOR_S = 900
# Hermes loads all its plugins within this time, and then logs that it has.
_LOADING_S = 60


class ExtensionFacts(Model):
    name: str
    error: str


EXTENSION_KINDS = (
    Kind("mcp_down", ExtensionFacts, rank=132),
    Kind("plugin_failed", ExtensionFacts, rank=133),
)


def mcp_down(
    setup: ProfileSetup, log: LogHealth, limits: FailureLimits, now: float
) -> Iterator[Finding]:
    for name in {*log.names("mcp")} & {s.name for s in setup.config.mcp_servers if s.enabled}:
        if not (failures := log.failures("mcp", name, log.successes("mcp").get(name, 0))):
            continue
        lasts_s = _PARKED_FOR_S if PARKED.search(failures.error) else limits.failure_days * DAY_S
        if now - failures.last_at <= lasts_s:
            yield _finding(
                "mcp_down",
                log.profile,
                name,
                failures,
                f"Hermes cannot connect to the MCP server {name}, so its tools are missing.",
                "Check its command or its address, then send /reload-mcp.",
                ("mcp", "test", name),
            )


def plugin_failed(
    setup: ProfileSetup, log: LogHealth, limits: FailureLimits, now: float
) -> Iterator[Finding]:
    """Hermes logs no success for one plugin, so it must have failed when they were last loaded."""
    enabled = {n for p in setup.plugins if p.state == "enabled" for n in (p.id, p.name)}
    for name in {*log.names("plugin")} & enabled:
        loaded_at = log.successes("plugin").get("", 0)
        oldest = max(loaded_at - _LOADING_S, now - limits.failure_days * DAY_S)
        if (failures := log.failures("plugin", name)) and failures.last_at > oldest:
            yield _finding(
                "plugin_failed",
                log.profile,
                name,
                failures,
                f"Hermes could not load the plugin {name}.",
                "Fix or disable it, then restart the gateway.",
                ("plugins", "disable", name),
            )


def _finding(
    kind: str, profile: str, name: str, failures: Failures, message: str, fix: str,
    command: tuple[str, ...],
) -> Finding:  # fmt: skip
    return Finding(
        id=identify(kind, profile, name),
        kind=kind,
        severity="warning",
        profile=profile,
        subject=name,
        message=message,
        detail=failures.error,
        facts=ExtensionFacts(name=name, error=failures.error),
        since=time_of(failures.first_at),
        link=link("logs", level="warning", q=name, profile=profile),
        fix=fix,
        command=hermes(profile, *command),
    )
