"""`hermes-watch check` prints the findings without a server."""

from typing import TYPE_CHECKING, Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import printable
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.errors import SettingsError

if TYPE_CHECKING:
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
    from hermes_watch.core.checks import gravity
    from hermes_watch.findings.kinds import awake
    from hermes_watch.findings.routes import FindingPage, OpenFindings
    from hermes_watch.findings.runner import CheckRunner

    with open_core(home, state_dir, config, ink_dir=ink_dir or None) as core:
        if test_alerts:
            raise typer.Exit(0 if _send_test_alerts(core.settings) else 1)
        report = ask(core, lambda: core.service(CheckRunner).check_now(profile))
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
        typer.echo(page.model_dump_json(indent=2))
    else:
        for finding in shown:
            _print(finding)
        for line in report.closing_lines():
            typer.echo(printable(line))
    raise typer.Exit(max((gravity(finding.severity) for finding in shown), default=0))


def _print(finding: "Finding") -> None:
    label = typer.style(finding.severity.ljust(len(_INDENT)), _COLOURS[finding.severity], bold=True)
    typer.echo(label + printable(finding.message))
    notes = [
        finding.kind,
        finding.profile not in (None, "default") and f"profile {finding.profile}",
        finding.since and f"since {finding.since.astimezone():%Y-%m-%d %H:%M}",
    ]
    lines = [
        finding.detail and finding.detail[:_MOST_DETAIL_CHARS],
        finding.fix,
        finding.command and f"$ {finding.command}",
    ]
    for line in filter(None, lines):
        typer.echo(_INDENT + printable(line))
    typer.secho(_INDENT + ", ".join(note for note in notes if note), dim=True)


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
