"""Which toolset or MCP server a tool belongs to, and about how large each toolset's schemas are."""

import re
from collections.abc import Iterable
from typing import NamedTuple

NO_MCP = "no_mcp"
"""In a list of toolsets, this switches off every MCP server."""
# `hermes tools --platform` takes these.
PLATFORMS = frozenset((
    "cli", "telegram", "discord", "slack", "whatsapp", "whatsapp_cloud", "signal", "bluebubbles",
    "email", "homeassistant", "mattermost", "matrix", "dingtalk", "feishu", "wecom",
    "wecom_callback", "weixin", "qqbot", "yuanbao", "webhook", "api_server", "cron",
))  # fmt: skip
# A script that `execute_code` runs can call these, and the transcript does not show it.
CALLED_BY_SCRIPTS = frozenset(("web", "file", "terminal"))


class Toolset(NamedTuple):
    tools: str
    """This pattern matches the names of its tools."""
    tokens: int
    """This is the size of its schemas in Hermes 0.19, at four characters a token."""
    is_default: bool = True


TOOLSETS = {
    "browser": Toolset(r"browser_\w+", 1580),
    "clarify": Toolset("clarify", 480),
    "code_execution": Toolset("execute_code", 600),
    "computer_use": Toolset("computer_use", 1640),
    "cronjob": Toolset("cronjob", 1980),
    "delegation": Toolset("delegate_task", 1490),
    "file": Toolset("read_file|write_file|patch|search_files", 1480),
    "homeassistant": Toolset(r"ha_\w+", 680, is_default=False),
    "image_gen": Toolset("image_generate", 530),
    "memory": Toolset("memory", 710),
    "session_search": Toolset("session_search", 1460),
    "skills": Toolset("skills_list|skill_view|skill_manage", 1330),
    "spotify": Toolset(r"spotify_\w+", 1030, is_default=False),
    "terminal": Toolset("terminal|process|read_terminal|close_terminal", 2090),
    "todo": Toolset("todo", 340),
    "tts": Toolset("text_to_speech", 240),
    "video": Toolset("video_analyze", 190, is_default=False),
    "video_gen": Toolset(r"video_generate|xai_video_\w+", 950, is_default=False),
    "vision": Toolset("vision_analyze", 230),
    "web": Toolset("web_search|web_extract", 480),
    "x_search": Toolset("x_search", 310, is_default=False),
}
_TOOLS = re.compile("|".join(f"(?P<{name}>{each.tools})" for name, each in TOOLSETS.items()))
_MCP_TOOL = re.compile(r"mcp__(\w+?)__.+")


def toolset_of(tool: str) -> str | None:
    return found.lastgroup if (found := _TOOLS.fullmatch(tool)) else None


def mcp_server_of(tool: str, configured: Iterable[str]) -> str | None:
    """Before 0.19 a single underscore follows the server's name, so only the config can tell."""
    if not tool.startswith("mcp_"):
        return None
    for server in sorted(configured, key=len, reverse=True):
        name = re.sub(r"[^A-Za-z0-9_]", "_", server)
        if tool.startswith((f"mcp__{name}__", f"mcp_{name}_")):
            return server
    return found[1] if (found := _MCP_TOOL.fullmatch(tool)) else None


def platform_of(source: str) -> str | None:
    """Returns the platform whose toolsets a session from this source gets."""
    return "cli" if source in ("tui", "desktop") else source if source in PLATFORMS else None
