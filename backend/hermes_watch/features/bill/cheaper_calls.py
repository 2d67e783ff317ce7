"""Calls that need not be made, that miss the cache, or that go to a dearer model than they need."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hermes_watch.core.wording import hermes, link, plural
from hermes_watch.features.bill.proposal import Advice, Claim, Evidence, Proposal, calls_of
from hermes_watch.features.bill.spending import SilentRuns, Spending
from hermes_watch.features.costs import RatedUsage, TokenRates, bounds_of
from hermes_watch.hermes.prompt_config import LONG_CACHE_LIFE_S
from hermes_watch.hermes.sessions.usage import MAIN_TASK, REVIEW_TASK

Route = tuple[str | None, str]

# Anthropic charges this many times the input rate for a write that lasts an hour.
_LONG_WRITE_FACTOR = 2
_POOR_SHARE = 0.2
# A cheaper model is worth naming if it costs at most this share.
_CHEAPER_SHARE = 0.5
# Where none is known, a small model is taken to cost a third, unless the model is small already.
_USUAL_SMALL_SHARE, _SMALL_USD_PER_TOKEN = 1 / 3, 1.5e-6
_SMALL_MODELS = {
    "anthropic": "claude-haiku-4-5",
    "gemini": "gemini-2.5-flash",
    "openai-api": "gpt-5-mini",
    "openrouter": "google/gemini-2.5-flash",
}
# These have a model of their own under `auxiliary` in config.yaml, and need no strong one.
_SIDE_TASKS = frozenset((
    "title_generation", "compression", "web_extract", "vision", "session_search", "approval",
    "curator", "memory_query_rewrite", "goal_judge", REVIEW_TASK,
))  # fmt: skip


def silent_jobs(spending: Spending) -> Iterator[Proposal]:
    for job_id, runs in spending.silent_runs.items():
        job, (usd, tokens) = spending.jobs[job_id], _silent_shares(spending, runs)
        own = [each for each in spending.usage if each.cron_job == job_id]
        claims = [Claim(e, e.usage.cost_usd * usd, e.usage.total_tokens * tokens) for e in own]
        script = job.script or f"{job_id}-check.py"
        advice = Advice(
            kind="silent_job",
            subject=job.name,
            message=f"The job {job.name} answered [SILENT] in {runs.silent:,} of its last "
            f"{plural(runs.total, 'run')}.",
            evidence=Evidence(
                calls=calls_of(claims),
                conversations=runs.total,
                share=round(runs.silent / runs.total, 4),
                is_job=True,
                title=script,
            ),
            link=link("cron", job_id, of=spending.profile),
            fix=f"Have scripts/{script} check for news, and end with this line when there is none. "
            "Hermes then skips the model.",
            command=None
            if job.script
            else hermes(spending.profile, "cron", "edit", job_id, "--script", script),
            setting='{"wakeAgent": false}',
            gives_up="The job misses whatever the script does not look for.",
        )
        yield Proposal("calls", claims, advice)


def _silent_shares(spending: Spending, runs: SilentRuns) -> tuple[float, float]:
    """Returns their shares of the dollars and of the tokens. A silent run is often shorter."""
    silent = [run for run, is_silent in runs.conversations.items() if is_silent]
    if (len(silent), len(runs.conversations)) != (runs.silent, runs.total):
        return runs.silent / runs.total, runs.silent / runs.total
    whole, part = (
        replace(spending.totals.during(None), conversations=ids).total()
        for ids in ([*runs.conversations], silent)
    )
    return (
        (part.cost_usd or 0) / (whole.cost_usd or 1),
        (part.total_tokens or 0) / (whole.total_tokens or 1),
    )


def short_cache_life(spending: Spending) -> Iterator[Proposal]:
    """Hermes can ask only Claude for a longer life."""
    if spending.config.prompt.cache_life_s >= LONG_CACHE_LIFE_S:
        return
    own = [
        e
        for e in spending.usage
        if "claude" in (e.model or "").lower() and e.usage.cache_write_tokens
    ]
    claims = []
    for each in own:
        rates, written = each.rates, each.usage.cache_write_tokens
        paused = min(each.cache.paused_tokens, written)
        dearer_usd = (written - paused) * (rates.input * _LONG_WRITE_FACTOR - rates.cache_write)
        claims.append(
            Claim(each, paused * (rates.cache_write - rates.cache_read) - dearer_usd, paused)
        )
    if tokens := round(sum(claim.tokens for claim in claims)):
        model = max(claims, key=lambda claim: claim.tokens).usage.model
        advice = Advice(
            kind="short_cache_life",
            subject=model,
            message=f"{tokens:,} tokens were written to the cache again after a pause of between "
            "five minutes and an hour.",
            evidence=Evidence(calls=calls_of(claims), tokens=tokens, model=model),
            link=_costs_link(spending, model=model, by="conversation"),
            fix="Have the cache last an hour.",
            command=spending.config_set({"prompt_caching.cache_ttl": "1h"}),
            gives_up="A write then costs twice the input rate, which this figure allows for.",
        )
        yield Proposal("rate", claims, advice)


def poor_cache_use(spending: Spending) -> Iterator[Proposal]:
    by_route: dict[Route, list[RatedUsage]] = defaultdict(list)
    for each in spending.usage:
        by_route[each.route].append(each)
    for (model, provider), own in by_route.items():
        missed = sum(each.cache.unexplained_tokens for each in own)
        share = missed / (sum(each.cache.logged_tokens for each in own) or 1)
        if (
            not model
            or share < _POOR_SHARE
            or not spending.totals.has_cache(spending.profile, own[0].route)
        ):
            continue
        claims = [
            Claim(each, _working_cache_usd(each), each.cache.unexplained_tokens) for each in own
        ]
        advice = Advice(
            kind="poor_cache_use",
            subject=model,
            message=f"{share:.0%} of the prompts to {model} missed the cache, with no pause or "
            "compaction to explain it.",
            evidence=Evidence(
                calls=calls_of(claims), tokens=round(missed), share=round(share, 4), model=model
            ),
            link=_costs_link(spending, model=model, provider=provider, by="conversation"),
            fix="Choose the model from its maker, or from one provider that caches it. A proxy or "
            "a router between providers loses the cache.",
            command=hermes(spending.profile, "model"),
            gives_up="The proxy, or the router's choice between providers.",
        )
        yield Proposal("rate", claims, advice)


def _working_cache_usd(rated: RatedUsage) -> float:
    """A cache that works must also be written, which some models charge for."""
    usage, rates, missed = rated.usage, rated.rates, rated.cache.unexplained_tokens
    pays_for_writes = "claude" in (rated.model or "").lower() and not usage.cache_write_tokens
    writes_usd = max(usage.input_tokens - missed, 0) * (rates.cache_write - rates.input)
    return missed * (rated.uncached_rate - rates.cache_read) - writes_usd * pays_for_writes


def costly_side_tasks(spending: Spending) -> Iterator[Proposal]:
    by_task: dict[str, list[RatedUsage]] = defaultdict(list)
    # Hermes records the provider of a side task as "auto", unless one is set for it.
    providers = {each.model: each.provider for each in spending.usage if each.task == MAIN_TASK}
    for each in spending.usage:
        is_current = spending.config.prompt.side_models.get(each.task, each.model) == each.model
        if each.task in _SIDE_TASKS and each.has_cost and each.model in providers and is_current:
            by_task[each.task].append(each)
    for task, own in by_task.items():
        dearest = max(own, key=lambda each: each.usage.cost_usd)
        route, rates = _cheaper_model(spending, dearest._replace(provider=providers[dearest.model]))
        # On another model a review cannot read the conversation's cache.
        tokens = [(e.usage.prompt_tokens, e.usage.output_tokens, 0, 0) for e in own]
        claims = [
            Claim(each, usd, 0)
            for each, counts in zip(own, tokens, strict=True)
            if rates and (usd := each.usage.cost_usd - rates.cost_usd(counts)) > 0
        ]
        if not claims:
            continue
        names = f"auxiliary.{task}.provider", f"auxiliary.{task}.model"
        advice = Advice(
            kind="costly_side_task",
            subject=task,
            message=f"{plural(calls_of(claims), 'call')} for {task} went to {dearest.model}.",
            evidence=Evidence(
                calls=calls_of(claims),
                tokens=sum(claim.usage.usage.total_tokens for claim in claims),
                model=dearest.model,
                cheaper_model=route and route[0],
                is_rough=not route,
            ),
            link=_costs_link(spending, task=task, by="model"),
            fix=f"Give the task to {route[0] if route else 'a model at a third of the price'}.",
            command=route and spending.config_set(dict(zip(names, reversed(route), strict=True))),
            setting=None
            if route
            else f"auxiliary:\n  {task}:\n    provider: PROVIDER\n    model: MODEL",
            gives_up="A small model does the task less well, and must accept the same input.",
        )
        yield Proposal("rate", claims, advice)


def _cheaper_model(spending: Spending, rated: RatedUsage) -> tuple[Route | None, TokenRates | None]:
    """Prefers a model that is in use, since that one is known to work with the user's keys."""
    most = rated.rates.input * _CHEAPER_SHARE
    paid = (each for each in spending.usage if each.model and each.usage.cost_usd)
    used = {each.route: each.rates for each in paid if each.provider not in ("auto", "unknown")}
    prices = spending.totals.costs_of(spending.profile).prices
    small = _SMALL_MODELS.get(rated.provider), rated.provider
    rates = prices.rates(small) if small[0] else None
    listed = {small: TokenRates._make((each or 0) / 1e6 for each in rates)} if rates else {}
    for known in used, listed:
        cheaper = [(route, own) for route, own in known.items() if own.input <= most]
        if cheaper:
            return min(cheaper, key=lambda pair: pair[1].input)
    if rated.rates.input < _SMALL_USD_PER_TOKEN:
        return None, None
    return None, TokenRates._make(rate * _USUAL_SMALL_SHARE for rate in rated.rates)


def _costs_link(spending: Spending, **query: str | None) -> str:
    return link("costs", **query, **dict(bounds_of(spending.totals)), profile=spending.profile)
