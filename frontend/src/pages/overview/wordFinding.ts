import type { Finding, Schemas } from "../../api/types";
import {
  count,
  dollars,
  duration,
  megabytes,
  percent,
  size,
  tokens,
  traceName,
} from "../../format";
import { m } from "../../messages";

export interface Words {
  text: string;
  /** Supporting facts, and errors as their source gave them. */
  details?: (string | null | false)[];
  fix: string;
  /** What stands for it in a list, if not its subject. */
  name?: string;
}

interface FactsByKind {
  gateway_down: Schemas["GatewayFacts"];
  scheduler_down: Schemas["SchedulerFacts"];
  cron_failing: Schemas["JobFacts"];
  cron_overdue: Schemas["JobFacts"];
  cron_never_fires: Schemas["JobFacts"];
  cron_undelivered: Schemas["JobFacts"];
  context_high: Schemas["ContextFacts"];
  never_compacted: Schemas["ContextFacts"];
  compaction_loop: Schemas["CompactionLoopFacts"];
  tool_loop: Schemas["ToolLoopFacts"];
  provider_errors: Schemas["ProviderFacts"];
  spend_spike: Schemas["SpikeFacts"];
  over_budget: Schemas["BudgetFacts"];
  unpriced_usage: Schemas["UnpricedFacts"];
  memory_leak: Schemas["LeakFacts"];
  orphan_processes: Schemas["OrphanFacts"];
  memory_full: Schemas["MemoryFacts"];
  skill_broken: Schemas["SkillFacts"];
  database_growth: Schemas["DatabaseFacts"];
  source_unreadable: Schemas["SourceFacts"];
}

const wording = m.findings;
const MOST_NAMED = 8;
const MOST_TITLE_CHARS = 60;
const names = new Intl.ListFormat(m.locale, { style: "narrow" });

export function listed(all: string[]): string {
  const rest = all.length - MOST_NAMED;
  return names.format(all.slice(0, MOST_NAMED)) + (rest > 0 ? ` ${m.andMore(rest)}` : "");
}

const silence = (platforms: string[]) =>
  platforms.length > 0 && wording.gateway.silence(listed(platforms));

function titleOf(facts: { conversation_id: string; title: string | null }): string {
  const chars = [...(facts.title ?? facts.conversation_id)];
  return chars.slice(0, MOST_TITLE_CHARS).join("") + (chars.length > MOST_TITLE_CHARS ? "…" : "");
}

const aboutJob =
  ({ text, fix }: typeof wording.failing) =>
  ({ name, error, obstacle }: Schemas["JobFacts"]): Words => ({
    text: text(name),
    details: [error, obstacle && m.cron.obstacles[obstacle]],
    fix,
  });

const WORDS: { [Kind in Finding["kind"]]: (facts: FactsByKind[Kind]) => Words } = {
  gateway_down: ({ state, platforms, error }) => ({
    text:
      state === "platform_failed"
        ? wording.gateway.platformFailed(listed(platforms))
        : wording.gateway[state],
    details: [state !== "platform_failed" && silence(platforms), error],
    fix: wording.gateway.fixes[state],
  }),
  scheduler_down: ({ state, jobs, platforms, remedy }) => {
    const named = (late: boolean) =>
      listed(jobs.filter(({ overdue }) => overdue === late).map(({ name }) => name));
    return {
      text: wording.scheduler.text(wording.scheduler.states[state], jobs.length),
      details: [
        silence(platforms),
        named(true) && wording.scheduler.overdue(named(true)),
        named(false) && wording.scheduler.waiting(named(false)),
      ],
      fix: wording.scheduler.fixes[remedy],
    };
  },
  cron_failing: aboutJob(wording.failing),
  cron_overdue: aboutJob(wording.overdue),
  cron_never_fires: aboutJob(wording.neverFires),
  cron_undelivered: aboutJob(wording.undelivered),
  context_high: (facts) => {
    const { context_tokens: used, window_tokens: window, estimated } = facts;
    return {
      name: titleOf(facts),
      text: wording.contextHigh.text(titleOf(facts), percent(window && used / window), estimated),
      details: [wording.contextHigh.detail(tokens(used), tokens(window))],
      fix: wording.contextHigh.fix,
    };
  },
  never_compacted: (facts) => ({
    name: titleOf(facts),
    text: wording.neverCompacted.text(
      titleOf(facts),
      tokens(facts.context_tokens),
      facts.estimated,
    ),
    fix: wording.neverCompacted.fix,
  }),
  compaction_loop: (facts) => ({
    name: titleOf(facts),
    text: wording.compactionLoop.text(titleOf(facts), facts.compactions, facts.minutes),
    fix: wording.compactionLoop.fix,
  }),
  tool_loop: (facts) => {
    const text = facts.identical ? wording.toolLoop.identical : wording.toolLoop.failing;
    return {
      name: titleOf(facts),
      text: text(titleOf(facts), listed(facts.tools), facts.repeats),
      details: [facts.error],
      fix: wording.toolLoop.fix,
    };
  },
  provider_errors: ({ provider, errors, minutes, answered_since, refused, error }) => ({
    text: wording.provider.text(provider, errors, minutes, answered_since),
    details: [error],
    fix: refused ? wording.provider.refusedFix : wording.provider.fix,
  }),
  spend_spike: ({ hours, spent_usd, usual_usd }) => ({
    text: wording.spike[hours === 1 ? "hour" : "day"](dollars(spent_usd), dollars(usual_usd)),
    fix: wording.spike.fix,
  }),
  over_budget: ({ period, state, spent_usd, limit_usd, leaves_out_unpriced }) => ({
    text: wording.budget.text(
      wording.budget.periods[period],
      wording.budget.states[state],
      dollars(spent_usd),
      dollars(limit_usd),
      leaves_out_unpriced,
    ),
    fix: wording.budget.fix,
  }),
  unpriced_usage: ({ model, unpriced_tokens, days }) => ({
    text: wording.unpriced.text(model, tokens(unpriced_tokens), days),
    fix: wording.unpriced.fix,
  }),
  memory_leak: (facts) => {
    const { growth_mb_per_hour: rate, runs_out_in_s: seconds, runs_out_of: limit } = facts;
    return {
      name: traceName(facts),
      text: wording.leak.text(traceName(facts), m.processes.rate(rate), megabytes(facts.rss_kb)),
      details: [seconds !== null && limit && m.processes.runsOut[limit](duration(seconds))],
      fix: wording.leak.fix,
    };
  },
  orphan_processes: ({ pids, names, rss_kb }) => ({
    text: wording.orphans.text(pids.length, megabytes(rss_kb)),
    details: [listed(names)],
    fix: wording.orphans.fix,
  }),
  memory_full: ({ store, chars, limit }) => ({
    text: wording.memory.text(
      m.memory.files[store],
      percent(chars / limit),
      count(chars),
      count(limit),
    ),
    fix: wording.memory.fix,
  }),
  skill_broken: ({ name, path, loaded, shadowed_by, reason }) => ({
    text: loaded ? wording.skill.faulty(name) : wording.skill.dropped(name),
    details: [shadowed_by ? wording.skill.shadowed(shadowed_by) : reason],
    fix: wording.skill.fix(path),
  }),
  database_growth: ({ cause, size_bytes, wal_bytes, grown_bytes, free_bytes }) => ({
    text: {
      growth: wording.database.growth(size(grown_bytes), size(size_bytes)),
      wal: wording.database.wal(size(wal_bytes)),
      size: wording.database.size(size(size_bytes)),
    }[cause],
    details: [free_bytes !== null && wording.database.free(size(free_bytes))],
    fix: cause === "wal" ? wording.database.walFix : wording.database.fix,
  }),
  source_unreadable: ({ source, problem, reason }) => ({
    text: wording.source.text(source, problem),
    details: [reason],
    fix: wording.source.fix(problem),
  }),
};

export function wordFinding({ kind, facts, message, detail, fix }: Finding): Words {
  // A tab can stay open while the server is upgraded, and meet a kind that is new to it.
  const word = WORDS[kind] as ((facts: Finding["facts"]) => Words) | undefined;
  return word?.(facts) ?? { text: message, details: [detail], fix };
}
