"""Builds the findings for a gateway that is down. The cron feature's check raises them."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import Amount, Finding, Kind, Unchecked, identify
from hermes_watch.core.model import Model, Section
from hermes_watch.core.wording import hermes, link, listed
from hermes_watch.features.system.gateway import Gateway
from hermes_watch.hermes.home import DEFAULT_PROFILE


class GatewayFacts(Model):
    state: Literal["down", "unresponsive", "platform_failed"]
    platforms: list[str] = Field(description="Those that get no replies.")
    error: str | None


class GatewayLimits(Section):
    gateway_abandoned_days: Amount = 30


GATEWAY_DOWN = Kind("gateway_down", GatewayFacts, rank=10)


def gateway_down(gateway: Gateway, limits: GatewayLimits, now: datetime) -> Iterator[Finding]:
    """Yields nothing for a gateway that was stopped on purpose, never ran, or is out of sight."""
    profile = gateway.profile
    if gateway.served_by or gateway.state not in ("down", "unresponsive"):
        return
    since, platforms = gateway.last_alive_at, connected_platforms(gateway)
    is_down = gateway.state == "down"
    abandoned = is_down and _is_abandoned(gateway, limits, now)
    yield Finding(
        id=identify("gateway_down", profile),
        kind="gateway_down",
        severity="info" if abandoned else "critical",
        profile=profile,
        subject="gateway",
        message=f"The gateway is {'down' if is_down else 'not responding'}."
        + no_reply_sentence(platforms),
        detail=gateway.exit_reason,
        facts=GatewayFacts(
            state="down" if is_down else "unresponsive",
            platforms=platforms,
            error=gateway.exit_reason,
        ),
        since=since,
        link=link("system", profile=profile),
        fix="Start the gateway." if is_down else "Restart the gateway.",
        command=hermes(profile, "gateway", "start" if is_down else "restart"),
    )


def gateway_unchecked(
    gateway: Gateway, limits: GatewayLimits, now: datetime
) -> Iterator[Unchecked]:
    """Such a gateway is not known to be at fault, but neither is it known to answer."""
    if gateway.served_by or _is_abandoned(gateway, limits, now):
        return
    profile = gateway.profile
    name = "The gateway" if profile == DEFAULT_PROFILE else f"The gateway of {profile}"
    if gateway.state == "unknown":
        message = f"{name} cannot be seen from here, so it may be down."
        yield Unchecked(reason="gateway_unseen", profile=profile, message=message)
    elif gateway.state == "stopped":
        message = f"{name} was stopped, so it answers no messages."
        yield Unchecked(reason="gateway_stopped", profile=profile, message=message)


def _is_abandoned(gateway: Gateway, limits: GatewayLimits, now: datetime) -> bool:
    since = gateway.last_alive_at
    return bool(since and now - since > timedelta(limits.gateway_abandoned_days))


def platform_failed(gateway: Gateway) -> Iterator[Finding]:
    for platform in gateway.platforms:
        if platform.state == "fatal":
            yield Finding(
                id=identify("gateway_down", gateway.profile, platform.name),
                kind="gateway_down",
                severity="warning",
                profile=gateway.profile,
                subject=platform.name,
                message=f"The gateway has given up connecting to {platform.name}.",
                detail=platform.error_message,
                facts=GatewayFacts(
                    state="platform_failed", platforms=[platform.name], error=platform.error_message
                ),
                since=platform.updated_at,
                link=link("system", profile=gateway.profile),
                fix="Check the platform's settings, then restart the gateway.",
                command=hermes(gateway.profile, "gateway", "setup"),
            )


def connected_platforms(gateway: Gateway) -> list[str]:
    return [each.name for each in gateway.platforms if each.reported_state == "connected"]


def no_reply_sentence(platforms: Sequence[str]) -> str:
    return f" Messages on {listed(platforms)} get no reply." if platforms else ""
