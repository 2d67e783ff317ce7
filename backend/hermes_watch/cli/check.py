"""`hermes-watch check` prints the findings without a server."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.machines import is_clear, print_machines
from hermes_watch.cli.output import printable
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.errors import SettingsError

if TYPE_CHECKING:
    from hermes_watch.features.machines import MachineFinding
    from hermes_watch.findings.kinds import Finding
    from hermes_watch.settings import Settings

_COLOURS = {"critical": "red", "warning": "yellow", "info": None}
_INDENT = " " * 10
_MOST_DETAIL_CHARS = 200


def check(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    ink_dir: options.InkDir = None,
    profile: options.Profile = None,
    test_alerts: Annotated[
        bool, typer.Option("--test-alerts", help="Only send a test message to each alert URL.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Print what needs attention.

    Exits 0 for nothing, 1 for a warning and 2 for critical. No server is needed.
    """
    from hermes_watch.core.checks import SEVERITIES, gravity
    from hermes_watch.core.paging import Paging
    from hermes_watch.features.machines import MachinePoller
    from hermes_watch.features.overview import list_machines
    from hermes_watch.findings.kinds import awake
    from hermes_watch.findings.routes import FindingPage, OpenFindings
    from hermes_watch.findings.runner import CheckRunner

    with open_core(home, state_dir, config, ink_dir=ink_dir or None) as core:
        if test_alerts:
            raise typer.Exit(0 if _send_test_alerts(core.settings) else 1)
        core.service(MachinePoller).begin()
        report = ask(core, lambda: core.service(CheckRunner).check_now(profile))
        # A profile is of this machine alone.
        has_machines = core.settings.machines and not profile
        together = (
            ask(core, lambda: list_machines(core, Paging(None, None))) if has_machines else None
        )
    machines = together.items if together else []
    findings, shown = report.findings, awake(report.findings)
    if as_json:
        page = FindingPage(
            items=findings,
            total=len(findings),
            next=None,
            problems=report.problems,
            open=OpenFindings.of(report),
            unchecked=report.unchecked,
        )
        extra = {"machines": together.model_dump(mode="json")} if together else {}
        typer.echo(json.dumps(page.model_dump(mode="json") | extra, indent=2, ensure_ascii=False))
    else:
        rows: list[tuple[Finding | MachineFinding, str | None]] = [(each, None) for each in shown]
        rows += [(each, machine.name) for machine in machines for each in machine.open_findings]
        for finding, name in sorted(rows, key=lambda row: -gravity(row[0].severity)):
            _print(finding, name)
        elsewhere = [f"{m.name}: {each.message}" for m in machines for each in m.unchecked]
        is_clear_elsewhere = not elsewhere and all(map(is_clear, machines))
        for line in [*report.closing_lines(is_clear_elsewhere), *elsewhere]:
            typer.echo(printable(line))
        if together:
            print_machines(together)
    severities = [finding.severity for finding in shown]
    severities += [s for m in machines for s in SEVERITIES if getattr(m.findings, s, 0)]
    raise typer.Exit(max(map(gravity, severities), default=0))


def _print(finding: "Finding | MachineFinding", machine: str | None) -> None:
    from hermes_watch.features.machines import MachineFinding

    label = typer.style(finding.severity.ljust(len(_INDENT)), _COLOURS[finding.severity], bold=True)
    typer.echo(label + printable(f"{machine}: {finding.message}" if machine else finding.message))
    notes = [
        finding.kind,
        finding.profile not in (None, "default") and f"profile {finding.profile}",
        finding.since and f"since {finding.since.astimezone():%Y-%m-%d %H:%M}",
    ]
    lines = [
        finding.detail and finding.detail[:_MOST_DETAIL_CHARS],
        finding.fix,
        finding.url
        if isinstance(finding, MachineFinding)
        else finding.command and f"$ {finding.command}",
    ]
    for line in filter(None, lines):
        typer.echo(_INDENT + printable(line))
    typer.secho(_INDENT + printable(", ".join(note for note in notes if note)), dim=True)


def _send_test_alerts(settings: "Settings") -> bool:
    from hermes_watch.alerts import heartbeat
    from hermes_watch.alerts.channels import open_channels

    channels, url = open_channels(settings.alerts), settings.alerts.heartbeat_url
    if not channels and not url:
        raise SettingsError("alerts.urls: the config names none")
    results = {channel.name: channel.send_test() for channel in channels}
    if url:
        results[heartbeat.NAME] = heartbeat.Heartbeat(url).call()
    for name, is_sent in results.items():
        typer.echo(f"{name}: {'sent' if is_sent else 'could not be sent'}")
    return all(results.values())
