"""The fixed prompt is what every call of a conversation carries: tool schemas and system prompt."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from hermes_watch.features.costs import apportion
from hermes_watch.hermes.system_prompt import Section, SectionKind
from hermes_watch.hermes.toolsets import mcp_server_of, toolset_of
from hermes_watch.hermes.transcript import CHARS_PER_TOKEN

FixedKind = Literal[SectionKind, "tool", "remainder"]
SchemaSource = Literal["plugin", "request_dump"]

# Real tokens have between these numbers of characters. Outside them, something else was sent too.
_DENSEST, _SPARSEST = 2.7, 5.5


class FixedPart(NamedTuple):
    kind: FixedKind
    name: str
    start: int
    """This many tokens come before it."""
    tokens: int
    text: str | None = None
    toolset: str | None = None
    mcp_server: str | None = None


class FixedPrompt(NamedTuple):
    parts: Sequence[FixedPart] = ()
    schema_source: SchemaSource | None = None
    is_calibrated: bool = False
    """The estimates were scaled to the measured size of the first call."""

    @property
    def system_tokens(self) -> int:
        return sum(part.tokens for part in self.parts if part.text is not None)

    @property
    def schema_tokens(self) -> int:
        return sum(part.tokens for part in self.parts if part.kind == "tool")


class FirstCall(NamedTuple):
    tokens: int
    message_chars: int


def fixed_prompt(
    sections: Sequence[Section],
    schemas: Mapping[str, int],
    source: SchemaSource | None,
    first: FirstCall | None,
    servers: Sequence[str],
) -> FixedPrompt:
    """`schemas` holds each tool's characters, and `servers` the configured MCP servers."""
    lengths = [len(section.text) for section in sections]
    chars = sum(lengths) + sum(schemas.values()) + (first.message_chars if first else 0)
    measured = chars / first.tokens if first and schemas and sections else 0
    is_calibrated = _DENSEST <= measured <= _SPARSEST
    per_token = measured if is_calibrated else CHARS_PER_TOKEN
    # Providers put the schemas before the system prompt.
    parts = [
        FixedPart(
            "tool",
            name,
            0,
            round(size / per_token),
            None,
            toolset_of(name),
            mcp_server_of(name, servers),
        )
        for name, size in schemas.items()
    ]
    if (
        first
        and sections
        and not is_calibrated
        and (rest := first.tokens - chars // CHARS_PER_TOKEN) > 0
    ):
        parts.append(FixedPart("remainder", "remainder", 0, rest))
    shares = apportion(int(sum(lengths) / per_token), lengths) if lengths else []
    parts += [
        FixedPart(section.kind, section.name, 0, tokens, section.text)
        for section, tokens in zip(sections, shares, strict=True)
    ]
    starts = accumulate((part.tokens for part in parts), initial=0)
    placed = [part._replace(start=start) for part, start in zip(parts, starts, strict=False)]
    return FixedPrompt(placed, source if schemas else None, is_calibrated)
