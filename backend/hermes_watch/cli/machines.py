"""Prints the part of `check` that adds up several machines."""

from typing import TYPE_CHECKING

import typer

from hermes_watch.cli.output import print_table, printable

if TYPE_CHECKING:
    from hermes_watch.features.machines import Machine
    from hermes_watch.features.overview import MachinePage


def is_clear(machine: "Machine") -> bool:
    return bool(machine.reachable) and not any(count for _, count in machine.findings or ())


def print_machines(page: "MachinePage") -> None:
    own = _dollars(page.own_today_usd), _dollars(page.own_month_usd)
    is_more = page.partial or page.leaves_out_unpriced
    total = _dollars(page.today_usd, is_more), _dollars(page.month_usd, is_more)
    typer.echo()
    print_table(
        ["Machine", "Today", "Month", "Findings", "Dashboard"],
        [("This machine", *own, "", ""), *map(_row, page.items), ("Together", *total, "", "")],
        numeric=["Today", "Month"],
    )
    if page.partial:
        names = ", ".join(page.missing_machines) or "this machine"
        typer.echo(printable(f"The sum is partial: it lacks some of the spend of {names}."))
    for machine in page.items:
        for turn in machine.running_turns:
            state = turn.state.replace("_", " ").capitalize()
            typer.echo(printable(f"{state} on {machine.name}: {turn.title or 'a turn'} {turn.url}"))
        if (more := (machine.running or 0) - len(machine.running_turns)) > 0:
            typer.echo(f"And {more} more on {machine.name}.")


def _row(machine: "Machine") -> tuple[str | None, ...]:
    if not machine.is_counted:
        return machine.name, "", "", f"same as {machine.same_as or 'this machine'}", machine.url
    is_more = machine.partial or machine.leaves_out_unpriced
    counts = ", ".join(f"{count} {name}" for name, count in machine.findings or () if count)
    return (
        machine.name,
        _dollars(machine.today_usd, is_more),
        _dollars(machine.month_usd, is_more),
        (counts or "none") if machine.reachable else "unreachable",
        machine.url,
    )


def _dollars(usd: float | None, is_more: bool = False) -> str | None:
    from hermes_watch.core.wording import dollars

    return None if usd is None else dollars(usd) + "+" * is_more
