"""Corrects what Hermes's state files say of providers and platforms, where its log is newer."""

import time

from hermes_watch.core.core import Core
from hermes_watch.features.logs import LogHealth
from hermes_watch.features.system.gateway import Gateway, Platform
from hermes_watch.features.system.setup import Provider

CUT_OFF = "connecting", "retrying", "paused", "disconnected"
UNUSABLE = "dead", "cooling_down"
# What was under way when a state was written can still be logged this much later.
_SLACK_S = 2


def log_of(core: Core, gateway: Gateway) -> LogHealth:
    """A gateway that serves several profiles logs for all of them in the default one."""
    own = [each for each in core.home.profiles() if each.name == gateway.profile]
    is_own = own and not gateway.served_by
    return LogHealth.of(core, own[0] if is_own else core.home.default_profile)


def logged_platform(gateway: Gateway, platform: Platform) -> str:
    return f"{gateway.profile}:{platform.name}" if gateway.served_by else platform.name


def logged_provider(name: str) -> str:
    """The log calls every `custom:NAME` just `custom`."""
    return name.partition(":")[0]


def with_current_platforms(core: Core, gateway: Gateway) -> Gateway:
    """A platform that has connected, or brought a message, since its fault is connected."""
    faulty = [each for each in gateway.platforms if each.state in (*CUT_OFF, "fatal")]
    if not faulty:
        return gateway
    log = log_of(core, gateway)

    def works(platform: Platform) -> bool:
        name, written = logged_platform(gateway, platform), platform.updated_at
        at = log.successes("platform").get(name, 0)
        is_later = bool(written) and _is_later(at, written.timestamp() if written else 0)
        return is_later and not log.failures("platform", name, at)

    platforms = [
        each.model_copy(update={"state": "connected"}) if each in faulty and works(each) else each
        for each in gateway.platforms
    ]
    return gateway.model_copy(update={"platforms": platforms})


def current_providers(core: Core, gateway: Gateway, providers: list[Provider]) -> list[Provider]:
    """A provider that has answered since its credentials failed has another, such as in .env."""
    if not any(each.state in UNUSABLE for each in providers):
        return providers
    answers = log_of(core, gateway).successes("provider")

    def works(provider: Provider) -> bool:
        at, failed = answers.get(logged_provider(provider.name), 0), provider.last_error_at
        return failed is not None and _is_later(at, failed.timestamp())

    return [
        each.model_copy(update={"state": "ok", "cooling_down_until": None})
        if each.state in UNUSABLE and works(each)
        else each
        for each in providers
    ]


def _is_later(logged_at: float, written_at: float) -> bool:
    return written_at + _SLACK_S < logged_at < time.time() + _SLACK_S
