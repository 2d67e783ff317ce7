"""A machine that gives no usable answer."""

from collections.abc import Iterator

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.model import Problem, Section
from hermes_watch.core.wording import link
from hermes_watch.features.machines.collector import MACHINES
from hermes_watch.features.machines.models import FailureReason, MachineFailure

_WORDS: dict[FailureReason, tuple[str, str]] = {
    "no_connection": (
        "cannot be reached",
        "Check that it is on, that hermes-watch runs there, and its url in the config.",
    ),
    "certificate": (
        "has a certificate that is not trusted",
        "Renew it, or name its authority's file in SSL_CERT_FILE.",
    ),
    "timeout": ("does not answer in time", "Check that it is on, its load and the network."),
    "token": ("refuses the token", "Put that server's token under its name in the config."),
    "host": ("refuses the request", "Start hermes-watch there with --allowed-host for this name."),
    "redirect": (
        "answers with a redirect, which is not followed",
        "Put its final address in the config.",
    ),
    "too_large": ("gives too large an answer", "Check that its url leads to hermes-watch."),
    "wrong": (
        "does not answer as hermes-watch does",
        "Check that its url leads to hermes-watch, with any base path, and see the log there.",
    ),
}


class MachineFacts(MachineFailure):
    machine: str


MACHINE_UNREACHABLE = Kind("machine_unreachable", MachineFacts, rank=28)


def _check(context: CheckContext[Section]) -> Iterator[Finding]:
    [machines] = context.results[MACHINES].values
    by_name = {machine.name: machine for machine in machines}
    for machine in machines:
        if machine.reachable is None:
            source, message = f"machines.{machine.name}", "Has not answered yet."
            context.problems.append(Problem(source=source, message=message, kind="partial"))
        first = by_name.get(machine.same_as or "")
        if not (failure := machine.failure) or (first and first.failure):
            continue
        state, fix = _WORDS[failure.reason]
        status = f" (HTTP {failure.http_status})" if failure.http_status else ""
        yield Finding(
            id=identify(MACHINE_UNREACHABLE.name, None, machine.name),
            kind=MACHINE_UNREACHABLE.name,
            severity="warning",
            profile=None,
            subject=machine.name,
            message=f"The machine {machine.name} {state}{status}.",
            facts=MachineFacts(machine=machine.name, **dict(failure)),
            since=machine.unreachable_since,
            link=link(""),
            fix=fix,
        )


CHECK_MACHINES = Check(
    "machines", _check, [MACHINE_UNREACHABLE], [MACHINES], Section, accepts_partial=True
)
