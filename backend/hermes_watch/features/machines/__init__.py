"""The other machines that the config names, each read through its own hermes-watch's API.

`client` asks one of them, `answers` checks what it says, and `polling` keeps the latest answers.
A machine is asked only about itself, so two that name each other cannot count anything twice.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.machines.checks import CHECK_MACHINES
from hermes_watch.features.machines.collector import MACHINES, machines_of
from hermes_watch.features.machines.identity import home_id
from hermes_watch.features.machines.models import Machine, MachineFinding, misses_usage
from hermes_watch.features.machines.polling import ASK_MACHINES, MachinePoller

__all__ = [
    "FEATURE",
    "MACHINES",
    "Machine",
    "MachineFinding",
    "MachinePoller",
    "home_id",
    "machines_of",
    "misses_usage",
]

FEATURE = Feature("machines", collectors=[MACHINES], checks=[CHECK_MACHINES], jobs=[ASK_MACHINES])
