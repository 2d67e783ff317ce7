"""Toolsets and MCP servers that a job or a platform carries and never uses."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from hermes_watch.core.wording import hermes, listed, plural
from hermes_watch.features.bill.proposal import Advice, Claim, Evidence, Proposal, calls_of
from hermes_watch.features.bill.spending import Owner, Sample, Spending, is_enough_to_judge
from hermes_watch.hermes.toolsets import (
    CALLED_BY_SCRIPTS,
    NO_MCP,
    TOOLSETS,
    mcp_server_of,
    platform_of,
    toolset_of,
)

# Background reviews use the first two, unseen in any transcript. The last asks the user questions.
_KEPT_FOR_PEOPLE = frozenset(("memory", "skills", "clarify"))
# A remainder also holds the error of the other estimates, which is at most about this.
_ERROR_TOKENS, _ERROR_SHARE = 1000, 0.25


def unused_tools(spending: Spending) -> Iterator[Proposal]:
    if not spending.knows_tool_calls:
        return
    owners: dict[tuple[bool, str], list[Owner]] = defaultdict(list)
    for source, job, place in spending.conversation_ids:
        is_job = job in spending.jobs
        owners[is_job, job if is_job else platform_of(source) or source].append(
            (source, job, place)
        )
    users = [_ToolUser(spending, *key, own) for key, own in owners.items()]
    judged = [user for user in users if user.can_be_judged]
    carried = {server for user in judged for server in user.carried_servers}
    idle = {name for name in carried if not any(name in user.used_servers for user in users)}
    for server in sorted(idle & {*spending.config.prompt.mcp_servers}):
        yield _unused_server(spending, server)
    for user in judged:
        others = (other for other in users if other.is_job and other is not user)
        yield from user.proposal(idle, others)


def _unused_server(spending: Spending, server: str) -> Proposal:
    carriers = [
        (s, [p for p in s.prompt.parts if p.mcp_server == server]) for s in spending.samples
    ]
    sample, parts = next(pair for pair in carriers if pair[1])
    claims = [claim for each, own in carriers for part in own for claim in each.claims(part)]
    tokens, calls = sum(part.tokens for part in parts), calls_of(claims)
    # `config set` would take a dot in the name for a level of the file.
    command = (
        None if "." in server else spending.config_set({f"mcp_servers.{server}.enabled": "false"})
    )
    advice = Advice(
        kind="unused_mcp_server",
        subject=server,
        message=f"The MCP server {server} added {tokens:,} tokens to each of "
        f"{plural(calls, 'call')}, and none of its tools was used.",
        evidence=Evidence(calls=calls, tokens=tokens, names=[server]),
        link=spending.context_link(sample.conversation_id),
        fix="Switch it off in config.yaml.",
        command=command,
        setting=f"mcp_servers:\n  {json.dumps(server, ensure_ascii=False)}:\n    enabled: false",
        gives_up="Its tools, until you switch it on again.",
    )
    return Proposal("tokens", claims, advice)


class _ToolUser:
    """This is a cron job or a platform, which is what Hermes gives a list of toolsets to."""

    def __init__(self, spending: Spending, is_job: bool, key: str, owners: Sequence[Owner]) -> None:
        self._spending, self.is_job, self._key, self._owners = spending, is_job, key, owners
        self._servers = spending.config.prompt.mcp_servers
        self._samples = [each for each in spending.samples if each.owner in owners]
        self._conversations = sum(len(spending.conversation_ids[owner]) for owner in owners)
        self._own_list = spending.jobs[key].enabled_toolsets if is_job else ()
        self._platform = "cron" if is_job else key
        self._list = self._own_list or spending.config.platform_toolsets.get(self._platform, ())

    @property
    def can_be_judged(self) -> bool:
        calls = sum(each.calls for each in self._samples)
        has_list = self.is_job or (self._key != "cron" and platform_of(self._key))
        # Finding the tools that were used takes time, and is no help without a size for them.
        kinds = {part.kind for each in self._samples for part in each.prompt.parts}
        has_sizes = not kinds.isdisjoint(("tool", "remainder"))
        return bool(has_list) and has_sizes and is_enough_to_judge(self._conversations, calls)

    @cached_property
    def carried_servers(self) -> set[str]:
        return {p.mcp_server for each in self._samples for p in each.prompt.parts if p.mcp_server}

    @cached_property
    def used_servers(self) -> set[str]:
        return {name for tool in self._used if (name := mcp_server_of(tool, self._servers))}

    @cached_property
    def needed_toolsets(self) -> set[str]:
        needed = {name for tool in self._used if (name := toolset_of(tool))}
        needed |= CALLED_BY_SCRIPTS if "code_execution" in needed else set()
        return needed if self.is_job else needed | _KEPT_FOR_PEOPLE

    def proposal(
        self, idle: Collection[str], other_jobs: Iterator["_ToolUser"]
    ) -> Iterator[Proposal]:
        """`idle` holds the servers that nothing uses, which have a proposal of their own."""
        measured = [each for each in self._samples if each.prompt.schema_source]
        if measured:
            carried = {p.toolset for each in measured for p in each.prompt.parts if p.toolset}
            servers = self.carried_servers - self.used_servers - {*idle}
        else:
            carried, servers = self._configured_toolsets(), self._configured_servers()
        unused, kept = carried - self.needed_toolsets, sorted(carried & self.needed_toolsets)
        # The command would also take the toolsets from every other job that has no list.
        has_command = not servers and not self._own_list
        if self.is_job and has_command:
            has_command = not any(unused & other.needed_toolsets for other in other_jobs)
        # A list would drop a plugin's tools, and a remainder does not tell the size of a used one.
        uses_others = any(
            not toolset_of(t) and not mcp_server_of(t, self._servers) for t in self._used
        )
        if not (unused or servers) or (uses_others and not (measured and has_command)):
            return
        if measured:
            removed = {id(s): self._measured_claims(s, unused, servers) for s in measured}
        else:
            removed = {
                id(s): self._rough_claims(s, kept) for s in self._samples if not self.used_servers
            }
        if sample := next((each for each in self._samples if removed.get(id(each))), None):
            tokens = round(sum(claim.tokens for claim in removed[id(sample)]) / (sample.calls or 1))
            claims = [claim for own in removed.values() for claim in own]
            evidence = Evidence(
                calls=calls_of(claims),
                tokens=tokens,
                names=[*sorted(unused), *sorted(servers)],
                kept=kept,
                conversations=self._conversations,
                is_job=self.is_job,
                is_rough=not measured,
            )
            setting = None if uses_others else self._setting(kept, drops_servers=bool(servers))
            command = self._command(unused) if has_command else None
            yield Proposal("tokens", claims, self._advice(evidence, sample, command, setting))

    @cached_property
    def _used(self) -> set[str]:
        return self._spending.tools_used(self._owners)

    def _configured_toolsets(self) -> set[str]:
        """Any name but a plain toolset's or a server's, such as hermes-cli, brings the defaults."""
        named = {*self._list} - {NO_MCP, *self._servers}
        defaults = {name for name, toolset in TOOLSETS.items() if toolset.is_default}
        is_plain = self._list and named <= TOOLSETS.keys()
        toolsets = named if is_plain else defaults | (named & TOOLSETS.keys())
        return toolsets - {*self._spending.config.disabled_toolsets}

    def _configured_servers(self) -> set[str]:
        return (
            set() if NO_MCP in self._list else {*self._servers} & {*self._list} or {*self._servers}
        )

    def _measured_claims(self, sample: Sample, unused: set[str], servers: set[str]) -> list[Claim]:
        return [
            claim
            for part in sample.prompt.parts
            # The skill index comes only with the tools that read it.
            if part.toolset in unused
            or part.mcp_server in servers
            or part.kind in unused & {"skills"}
            for claim in sample.claims(part)
        ]

    def _rough_claims(self, sample: Sample, kept: Sequence[str]) -> list[Claim]:
        """Takes the remainder for the schemas, and the kept toolsets at their usual sizes."""
        parts = {part.kind: part for part in sample.prompt.parts}
        if "remainder" not in parts:
            return []
        spare = parts["remainder"].tokens - sum(TOOLSETS[name].tokens for name in kept)
        if spare < _ERROR_TOKENS + _ERROR_SHARE * sample.prompt.system_tokens:
            return []
        index = sample.claims(parts["skills"]) if "skills" in parts and "skills" not in kept else []
        return sample.claims(parts["remainder"], spare) + index

    def _command(self, unused: set[str]) -> str:
        arguments = "tools", "disable", "--platform", self._platform, *sorted(unused)
        return hermes(self._spending.profile, *arguments)

    def _setting(self, kept: Sequence[str], drops_servers: bool) -> str:
        servers = [name for name in self._list if name in (NO_MCP, *self._servers)]
        if drops_servers:
            servers = sorted(self.used_servers) or [NO_MCP]
        # Hermes takes an empty list for the default one.
        names = [*kept, *servers] or sorted(self._configured_servers()) or [NO_MCP]
        text = json.dumps(names, ensure_ascii=False)
        return (
            f'"enabled_toolsets": {text}'
            if self.is_job
            else f"platform_toolsets:\n  {self._key}: {text}"
        )

    def _advice(
        self, evidence: Evidence, sample: Sample, command: str | None, setting: str | None
    ) -> Advice:
        name = self._spending.jobs[self._key].name if self.is_job else self._key
        who = f"The job {name}" if self.is_job else f"The platform {name}"
        unused = "many of the tools" if evidence.is_rough else listed(evidence.names)
        place = "the job's entry in cron/jobs.json" if self.is_job else "config.yaml"
        return Advice(
            kind="unused_toolsets",
            subject=name,
            message=f"{who} never used {unused}, which it carries, in "
            f"{plural(self._conversations, 'run' if self.is_job else 'conversation')}: "
            f"{'about ' * evidence.is_rough}{evidence.tokens:,} tokens a call.",
            evidence=evidence,
            link=self._spending.context_link(sample.conversation_id),
            fix=f"Keep only the toolsets that it needs, in {place}.",
            command=command,
            setting=setting,
            gives_up="It cannot reach for those tools when something unusual comes up."
            + " The command takes them from every job that has no list of its own."
            * bool(command and self.is_job),
        )
