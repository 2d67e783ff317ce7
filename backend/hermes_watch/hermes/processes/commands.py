"""Recognises Hermes's processes by their command lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from hermes_watch.hermes.home import PROFILE_NAME
from hermes_watch.hermes.values import as_literal, as_names, as_text

Role = Literal[
    "gateway", "cli", "tui", "tui_backend", "hermes_dashboard", "mcp", "shell", "child", "dashboard"
]
# A process in one of these roles can run a turn.
AGENT_ROLES: frozenset[Role] = frozenset({"gateway", "cli", "tui_backend", "hermes_dashboard"})
HERMES_ROLES: frozenset[Role] = AGENT_ROLES | {"tui"}
# A process in one of these roles should end when its parent does.
CHILD_ROLES: frozenset[Role] = frozenset({"tui_backend", "mcp", "shell", "child"})

_IN_WORDS = {
    "gateway": "the gateway",
    "cli": "the CLI",
    "tui": "the TUI",
    "tui_backend": "the TUI's back end",
    "hermes_dashboard": "Hermes's dashboard",
    "dashboard": "hermes-watch",
    "mcp": "the MCP server {name}",
    "shell": "the shell command {name}",
}

_PYTHON = re.compile(r"(python|pypy)[\d.]*[tw]?")
_CLI_PROGRAMS = {
    "hermes", "hermes-agent", "hermes-acp", "hermes_cli.main", "hermes_cli/main.py", "run_agent",
    "acp_adapter.entry",
}  # fmt: skip
# Newer Hermes starts as `python -I -c CODE ARGS`, where CODE finds its source and runs a module.
_LAUNCHED_FROM = re.compile(r"""sys\.path\.insert\(0, ('[^']+'|"[^"]+")\)""")
_LAUNCHED_MODULE = re.compile(r"(?:run_module\('|^from )([\w.]+)", re.MULTILINE)
# When it restarts itself in another interpreter, CODE holds the arguments too.
_RELAUNCHED_WITH = re.compile(r"sys\.argv = (\[.*?\]); (?:runpy\.run_|exec\((.*)\)$)")
_GATEWAY_PROGRAMS = {"hermes-gateway", "gateway.run", "gateway/run.py"}
_TUI_BACKENDS = {"tui_gateway.entry", "tui_gateway.slash_worker"}
_TUI_ENTRY = re.compile(r"(tui_dist|ui-tui|ui-opentui)/(.*/)?(entry|main)\.[jt]sx?$")
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "cmd", "powershell", "pwsh"}
_FLAGS_WITH_VALUE = {
    "-p", "--profile", "-m", "--model", "--provider", "-t", "--toolsets", "-r", "--resume",
    "-s", "--skills", "-z", "--oneshot", "-q", "--query", "-c", "--continue",
}  # fmt: skip


@dataclass(frozen=True)
class HermesCommand:
    role: Role
    profile: str | None = None


def recognise(argv: Sequence[str]) -> HermesCommand | None:
    """Returns None for any other program, even one that has "hermes" among its arguments."""
    if not argv:
        return None
    if _program_name(argv[0]) in ("node", "bun"):
        is_tui = any(_TUI_ENTRY.search(word.replace("\\", "/")) for word in argv[1:])
        return HermesCommand("tui") if is_tui else None
    program, *arguments = _without_interpreter(argv) or [""]
    names = {_program_name(program), "/".join(re.split(r"[/\\]", program)[-2:])}
    words, profile = _split_arguments(arguments)
    if names & _TUI_BACKENDS:
        return HermesCommand("tui_backend")
    if names & _GATEWAY_PROGRAMS:
        return HermesCommand("gateway", profile)
    if not names & _CLI_PROGRAMS:
        return None
    if words[:2] in (["gateway"], ["gateway", "run"]):
        return HermesCommand("gateway", profile)
    if words[:1] in (["dashboard"], ["serve"]):
        return HermesCommand("hermes_dashboard", profile)
    return HermesCommand("cli", profile)


def launched_from(argv: Sequence[str]) -> str | None:
    """Returns the folder of Hermes's source, where a launcher's code names it."""
    code = next((word for flag, word in pairwise(argv) if flag == "-c"), "")
    return as_text(as_literal(found[1])) if (found := _LAUNCHED_FROM.search(code)) else None


def process_in_words(role: str | None, name: str) -> str:
    """Names a process by its role, since most of Hermes's are called "hermes" or "python"."""
    return _IN_WORDS.get(role or "", "the process {name}").format(name=name)


def role_of_child(argv: Sequence[str], parent_role: Role) -> Role:
    if parent_role in ("mcp", "shell"):
        return parent_role
    if any(word.endswith("mcp_stdio_watchdog.py") for word in argv[:3]):
        return "mcp"
    return "shell" if argv and _program_name(argv[0]) in _SHELLS else "child"


def mcp_server_name(argv: Sequence[str], configured: dict[str, list[str]]) -> str | None:
    """Launchers and the watchdog put their own words first, so the command line's end decides."""
    for name, (command, *arguments) in configured.items():
        start = len(argv) - len(arguments)
        launchers = {_program_name(word) for word in argv[:start]}
        if start > 0 and list(argv[start:]) == arguments and _program_name(command) in launchers:
            return name
    return None


def _program_name(path: str) -> str:
    return re.split(r"[/\\]", path.strip())[-1].lower().removesuffix(".exe")


def _without_interpreter(argv: Sequence[str]) -> Sequence[str]:
    """Returns the script or module, followed by its arguments."""
    if not _PYTHON.fullmatch(_program_name(argv[0])):
        return argv
    for index, word in enumerate(argv[1:], 1):
        if word == "-c":
            return _launched(*argv[index + 1 :])
        if not word.startswith("-") and argv[index - 1] not in ("-X", "-W"):
            return argv[index:]
    return []


def _launched(code: str = "", *arguments: str) -> Sequence[str]:
    """Returns what one of Hermes's launchers runs, or nothing for any other code."""
    if relaunched := _RELAUNCHED_WITH.search(code):
        argv = as_names(as_literal(relaunched[1]))
        return _launched(str(as_literal(relaunched[2])), *argv[1:]) if relaunched[2] else argv
    if "import hermes_bootstrap" not in code:
        return []
    if arguments[:1] == ("--run-module",):
        return arguments[1:]
    return [module[1], *arguments] if (module := _LAUNCHED_MODULE.search(code)) else []


def _split_arguments(arguments: Sequence[str]) -> tuple[list[str], str | None]:
    """Returns the subcommand's words, and the profile that -p or --profile names."""
    words: list[str] = []
    profile = ""
    rest = iter(arguments)
    for word in rest:
        if word in ("--", "--args"):
            break
        if word in ("-p", "--profile"):
            profile = next(rest, "")
        elif word.startswith("--profile="):
            profile = word.removeprefix("--profile=")
        elif word in _FLAGS_WITH_VALUE:
            next(rest, "")
        elif not word.startswith("-"):
            words.append(word)
    return words, profile if PROFILE_NAME.fullmatch(profile) else None
