"""This feature shows each profile's setup and gateway, and what hermes-watch itself uses."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.system import routes
from hermes_watch.features.system.checks import CHECK_DATABASES
from hermes_watch.features.system.disks import CHECK_DISKS
from hermes_watch.features.system.gateway import GATEWAY, Gateway
from hermes_watch.features.system.gateway_rules import (
    GATEWAY_DOWN,
    GatewayLimits,
    connected_platforms,
    gateway_down,
    gateway_unchecked,
    no_reply_sentence,
    platform_failed,
)
from hermes_watch.features.system.health_check import CHECK_HEALTH, GATEWAY_STARTS
from hermes_watch.features.system.kanban import KANBAN
from hermes_watch.features.system.liveness import Liveness
from hermes_watch.features.system.log_corrections import with_current_platforms
from hermes_watch.features.system.setup import SETUP

__all__ = [
    "FEATURE",
    "GATEWAY",
    "GATEWAY_DOWN",
    "SETUP",
    "Gateway",
    "GatewayLimits",
    "Liveness",
    "connected_platforms",
    "gateway_down",
    "gateway_unchecked",
    "no_reply_sentence",
    "platform_failed",
    "with_current_platforms",
]

FEATURE = Feature(
    "system",
    collectors=[GATEWAY, GATEWAY_STARTS, SETUP, KANBAN],
    routers=[routes.router],
    checks=[CHECK_DATABASES, CHECK_DISKS, CHECK_HEALTH],
    pages=["system"],
)
