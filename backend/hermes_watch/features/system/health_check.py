"""Gives the rules about a running Hermes its state files and its log."""

from collections.abc import Iterator
from dataclasses import replace

from hermes_watch.core.checks import Check, CheckContext, Finding
from hermes_watch.core.collector import Collector
from hermes_watch.core.sources import Source
from hermes_watch.features.logs import LOGS, LogHealth
from hermes_watch.features.system import extension_rules, platform_rules, storage_rules
from hermes_watch.features.system.gateway import GATEWAY
from hermes_watch.features.system.log_corrections import (
    current_providers,
    log_of,
    with_current_platforms,
)
from hermes_watch.features.system.provider_rules import (
    PROVIDER_KINDS,
    ProviderLimits,
    ProviderRules,
)
from hermes_watch.features.system.setup import SETUP
from hermes_watch.hermes.gateway import read_starts, starts_file

GATEWAY_STARTS: Collector[list[float] | None] = Collector(
    None,
    lambda scope: [Source(starts_file(scope.profile))],
    lambda reading: reading.load(starts_file(reading.profile), read_starts),
)


class HealthLimits(ProviderLimits, platform_rules.PlatformLimits):
    pass


def _check(context: CheckContext[HealthLimits]) -> Iterator[Finding]:
    core, limits, now = context.core, context.limits, context.now.timestamp()
    gateways = {each.profile: each.value for each in context.use(GATEWAY)}
    starts = {each.profile: each.value or [] for each in context.use(GATEWAY_STARTS)}
    for each in context.use(SETUP):
        profile = each.profile
        if profile not in gateways or profile not in starts:
            continue
        gateway = with_current_platforms(core, gateways[profile].gateway)
        setup = replace(
            each.value, providers=current_providers(core, gateway, each.value.providers)
        )
        log = LogHealth.of(core, profile)
        lacks_database_at = None if gateway.served_by else gateways[profile].lacks_database_at
        yield from ProviderRules(profile, setup, log, limits, now).findings()
        yield from platform_rules.platform_down(
            gateway, log_of(core, gateway) if gateway.served_by else log, limits, now
        )
        yield from platform_rules.gateway_restarting(gateway, starts[profile], log, limits, now)
        yield from storage_rules.messages_unsaved(profile, lacks_database_at, log, limits, now)
        yield from storage_rules.resource_exhausted(gateway, log, now)
        yield from extension_rules.mcp_down(setup, log, limits, now)
        yield from extension_rules.plugin_failed(setup, log, limits, now)


CHECK_HEALTH = Check(
    "health",
    _check,
    [
        *PROVIDER_KINDS,
        *platform_rules.PLATFORM_KINDS,
        *storage_rules.STORAGE_KINDS,
        *extension_rules.EXTENSION_KINDS,
    ],
    uses=[SETUP, GATEWAY, GATEWAY_STARTS, LOGS],
    limits=HealthLimits,
    least_gap_s=2,
    every_s=30,
)
