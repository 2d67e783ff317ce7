"""Large context files, skills that are never used, and conversations that have grown too long."""

import json
from collections import defaultdict
from collections.abc import Iterator

from hermes_watch.core.wording import link, plural
from hermes_watch.features.bill.proposal import Advice, Claim, Evidence, Proposal, calls_of
from hermes_watch.features.bill.spending import Sample, Spending, is_enough_to_judge
from hermes_watch.features.conversations import FixedPart
from hermes_watch.features.costs import EARLY_COMPACTION_TOKENS
from hermes_watch.features.sessions import title_of
from hermes_watch.hermes.system_prompt import listed_skills, without_skills

LARGE_FILE_CHARS, CUT_FILE_CHARS = 12_000, 8000
# Hermes keeps nine tenths of its limit, and adds a note of about this length.
_KEPT_CHARS = CUT_FILE_CHARS * 9 // 10 + 220
# Hermes's own instructions send the model to this skill.
_OWN_SKILL = "hermes-agent"
_MOST_CONVERSATIONS = 5


def large_context_files(spending: Spending) -> Iterator[Proposal]:
    carriers: dict[tuple[str, str | None], list[tuple[Sample, FixedPart]]] = defaultdict(list)
    for sample in spending.samples:
        for part in sample.prompt.parts:
            if part.kind in ("soul", "context_file") and len(part.text or "") > LARGE_FILE_CHARS:
                folder = sample.folder if part.kind == "context_file" else None
                carriers[part.name, folder].append((sample, part))
    has_limit = spending.conversations.table.era != "0.13"
    for (name, folder), own in carriers.items():
        claims = [
            claim
            for sample, part in own
            for claim in sample.claims(
                part, round(part.tokens * (1 - _KEPT_CHARS / len(part.text or "")))
            )
        ]
        (sample, part), calls = own[0], calls_of(claims)
        advice = Advice(
            kind="large_context_file",
            subject=name,
            message=f"{name} added {part.tokens:,} tokens to each of {plural(calls, 'call')}.",
            evidence=Evidence(calls=calls, tokens=part.tokens, title=folder),
            link=spending.context_link(sample.conversation_id),
            fix="Cut it to about 7,000 characters, and move the rest to files that it points to."
            + " Or have Hermes cut it." * has_limit,
            command=spending.config_set({"context_file_max_chars": CUT_FILE_CHARS})
            if has_limit
            else None,
            gives_up="The agent must read the rest when it needs it."
            + " The command drops the middle of every longer context file." * has_limit,
        )
        yield Proposal("tokens", claims, advice)


def unused_skills(spending: Spending) -> Iterator[Proposal]:
    indexes = [
        (s, part) for s in spending.samples for part in s.prompt.parts if part.kind == "skills"
    ]
    conversations = sum(len(spending.conversation_ids[sample.owner]) for sample, _ in indexes)
    if not is_enough_to_judge(conversations, sum(sample.calls for sample, _ in indexes)):
        return
    idle, claims, sizes = _idle_skills(spending), [], []
    names: set[str] = set()
    for sample, part in indexes:
        if listed := listed_skills(index := part.text or "") & idle:
            sizes.append(round(part.tokens * (1 - len(without_skills(index, listed)) / len(index))))
            claims += sample.claims(part, sizes[-1])
            names |= listed
    if not names:
        return
    tokens, calls = sizes[0], calls_of(claims)
    disabled = json.dumps(sorted(names | spending.config.disabled_skills), ensure_ascii=False)
    advice = Advice(
        kind="unused_skills",
        subject="skills",
        message=f"{plural(len(names), 'unused skill')} added {tokens:,} tokens to each of "
        f"{plural(calls, 'call')}.",
        evidence=Evidence(
            calls=calls, tokens=tokens, names=sorted(names), conversations=conversations
        ),
        link=link("skills", profile=spending.profile),
        fix="Switch them off in config.yaml, or pick them in `hermes skills config`.",
        setting=f"skills:\n  disabled: {disabled}",
        gives_up="The agent no longer knows of them. Their files stay.",
    )
    yield Proposal("tokens", claims, advice)


def _idle_skills(spending: Spending) -> set[str]:
    """No record of a skill proves nothing, unless Hermes records all uses or no skill was read."""
    skills = [skill for skill in spending.skills if skill.status in ("active", "conditional")]
    records_all = any(skill.origin == "bundled" and skill.use_count for skill in skills)
    is_unread = records_all or (
        spending.knows_tool_calls
        and "skill_view" not in spending.tools_used(spending.conversation_ids)
    )
    needed = {_OWN_SKILL, *(name for job in spending.jobs.values() for name in job.skills)}
    return {
        skill.name
        for skill in skills
        if (skill.unused or (skill.use_count is None and is_unread))
        and not (skill.pinned or skill.name in needed)
    }


def long_conversations(spending: Spending) -> Iterator[Proposal]:
    by_conversation: dict[str, list[Claim]] = defaultdict(list)
    for each in filter(spending.goes_on, spending.totals.rated_excess()):
        read, uncached = each.cache.excess_read_tokens, each.cache.excess_uncached_tokens
        usd = read * each.rates.cache_read + uncached * each.uncached_rate
        by_conversation[each.conversation or ""].append(Claim(each, usd, read + uncached))

    def worth(conversation_id: str) -> tuple[float, float]:
        claims = by_conversation[conversation_id]
        return sum(claim.usd for claim in claims), sum(claim.tokens for claim in claims)

    for conversation_id in sorted(by_conversation, key=worth, reverse=True)[:_MOST_CONVERSATIONS]:
        claims, found = (
            by_conversation[conversation_id],
            spending.conversations.find(conversation_id),
        )
        calls = calls_of(claims)
        mean = sum(claim.usage.usage.prompt_tokens for claim in claims) // (calls or 1)
        title = (title_of(found.members) or found.members[0].preview) if found else None
        advice = Advice(
            kind="long_conversation",
            subject=conversation_id,
            message=f"A conversation grew past {EARLY_COMPACTION_TOKENS:,} tokens without being "
            f"compacted, and then sent {mean:,} a call in {plural(calls, 'call')}.",
            evidence=Evidence(calls=calls, tokens=mean, title=title),
            link=spending.context_link(conversation_id)
            if found
            else link("costs", conversation=conversation_id, profile=spending.profile),
            fix=f"Send /compress at {EARLY_COMPACTION_TOKENS:,} tokens, or /new when the subject "
            "changes. Or have Hermes compact at that size.",
            command=_compact_early(spending, claims[0].usage.model),
            gives_up="Older details survive only as a summary. After very large tool results, "
            "Hermes can compact again and again, which costs more than it saves.",
        )
        yield Proposal("tokens", claims, advice)


def _compact_early(spending: Spending, model: str | None) -> str | None:
    context, era = spending.config.context, spending.conversations.table.era
    settings: dict[str, object] = {} if context.compacts else {"compression.enabled": "true"}
    if era == "later":
        return spending.config_set(
            settings | {"compression.threshold_tokens": EARLY_COMPACTION_TOKENS}
        )
    # Hermes 0.19 never compacts below three quarters of such a window, so the window must shrink.
    # That setting holds only for the default model.
    settings |= {
        "model.context_length": EARLY_COMPACTION_TOKENS * 4 // 3,
        "compression.threshold": 0.75,
    }
    return spending.config_set(settings) if model == context.model else None
