import type { Finding, Schemas } from "../../api/types";
import { count, dollars, duration, megabytes, percent, tokens, traceName } from "../../format";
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

const w = m.findings;
const MOST_NAMED = 8;
const MOST_TITLE_CHARS = 60;
const names = new Intl.ListFormat(m.locale, { style: "narrow" });

export function listed(all: string[]): string {
  const rest = all.length - MOST_NAMED;
  return names.format(all.slice(0, MOST_NAMED)) + (rest > 0 ? ` ${m.andMore(rest)}` : "");
}

const bytes = (size: number | null) => megabytes(size === null ? null : size / 1024);
const silence = (platforms: string[]) =>
  platforms.length > 0 && w.gateway.silence(listed(platforms));

function titleOf(facts: { conversation_id: string; title: string | null }): string {
  const chars = [...(facts.title ?? facts.conversation_id)];
  return chars.slice(0, MOST_TITLE_CHARS).join("") + (chars.length > MOST_TITLE_CHARS ? "…" : "");
}

const aboutJob =
  ({ text, fix }: typeof w.failing) =>
  ({ name, error, obstacle }: Schemas["JobFacts"]): Words => ({
    text: text(name),
    details: [error, obstacle && m.cron.obstacles[obstacle]],
    fix,
  });

const WORDS: { [Kind in Finding["kind"]]: (facts: FactsByKind[Kind]) => Words } = {
  gateway_down: ({ state, platforms, error }) => ({
    text:
      state === "platform_failed" ? w.gateway.platformFailed(listed(platforms)) : w.gateway[state],
    details: [state !== "platform_failed" && silence(platforms), error],
    fix: w.gateway.fixes[state],
  }),
  scheduler_down: ({ state, jobs, platforms, remedy }) => {
    const named = (late: boolean) =>
      listed(jobs.filter(({ overdue }) => overdue === late).map(({ name }) => name));
    return {
      text: w.scheduler.text(w.scheduler.states[state], jobs.length),
      details: [
        silence(platforms),
        named(true) && w.scheduler.overdue(named(true)),
        named(false) && w.scheduler.waiting(named(false)),
      ],
      fix: w.scheduler.fixes[remedy],
    };
  },
  cron_failing: aboutJob(w.failing),
  cron_overdue: aboutJob(w.overdue),
  cron_never_fires: aboutJob(w.neverFires),
  cron_undelivered: aboutJob(w.undelivered),
  context_high: (facts) => {
    const { context_tokens: used, window_tokens: window, estimated } = facts;
    return {
      name: titleOf(facts),
      text: w.contextHigh.text(titleOf(facts), percent(window && used / window), estimated),
      details: [w.contextHigh.detail(tokens(used), tokens(window))],
      fix: w.contextHigh.fix,
    };
  },
  never_compacted: (facts) => ({
    name: titleOf(facts),
    text: w.neverCompacted.text(titleOf(facts), tokens(facts.context_tokens), facts.estimated),
    fix: w.neverCompacted.fix,
  }),
  compaction_loop: (facts) => ({
    name: titleOf(facts),
    text: w.compactionLoop.text(titleOf(facts), facts.compactions, facts.minutes),
    fix: w.compactionLoop.fix,
  }),
  tool_loop: (facts) => {
    const text = facts.identical ? w.toolLoop.identical : w.toolLoop.failing;
    return {
      name: titleOf(facts),
      text: text(titleOf(facts), listed(facts.tools), facts.repeats),
      details: [facts.error],
      fix: w.toolLoop.fix,
    };
  },
  provider_errors: ({ provider, errors, minutes, answered_since, refused, error }) => ({
    text: w.provider.text(provider, errors, minutes, answered_since),
    details: [error],
    fix: refused ? w.provider.refusedFix : w.provider.fix,
  }),
  spend_spike: ({ hours, spent_usd, usual_usd }) => ({
    text: w.spike[hours === 1 ? "hour" : "day"](dollars(spent_usd), dollars(usual_usd)),
    fix: w.spike.fix,
  }),
  over_budget: ({ period, state, spent_usd, limit_usd, leaves_out_unpriced }) => ({
    text: w.budget.text(
      w.budget.periods[period],
      w.budget.states[state],
      dollars(spent_usd),
      dollars(limit_usd),
      leaves_out_unpriced,
    ),
    fix: w.budget.fix,
  }),
  unpriced_usage: ({ model, unpriced_tokens, days }) => ({
    text: w.unpriced.text(model, tokens(unpriced_tokens), days),
    fix: w.unpriced.fix,
  }),
  memory_leak: (facts) => {
    const { growth_mb_per_hour: rate, runs_out_in_s: seconds, runs_out_of: limit } = facts;
    return {
      name: traceName(facts),
      text: w.leak.text(traceName(facts), m.processes.rate(rate), megabytes(facts.rss_kb)),
      details: [seconds !== null && limit && m.processes.runsOut[limit](duration(seconds))],
      fix: w.leak.fix,
    };
  },
  orphan_processes: ({ pids, names, rss_kb }) => ({
    text: w.orphans.text(pids.length, megabytes(rss_kb)),
    details: [listed(names)],
    fix: w.orphans.fix,
  }),
  memory_full: ({ store, chars, limit }) => ({
    text: w.memory.text(m.memory.files[store], percent(chars / limit), count(chars), count(limit)),
    fix: w.memory.fix,
  }),
  skill_broken: ({ name, path, loaded, shadowed_by, reason }) => ({
    text: loaded ? w.skill.faulty(name) : w.skill.dropped(name),
    details: [shadowed_by ? w.skill.shadowed(shadowed_by) : reason],
    fix: w.skill.fix(path),
  }),
  database_growth: ({ cause, size_bytes, wal_bytes, grown_bytes, free_bytes }) => ({
    text: {
      growth: w.database.growth(bytes(grown_bytes), bytes(size_bytes)),
      wal: w.database.wal(bytes(wal_bytes)),
      size: w.database.size(bytes(size_bytes)),
    }[cause],
    details: [free_bytes !== null && w.database.free(bytes(free_bytes))],
    fix: cause === "wal" ? w.database.walFix : w.database.fix,
  }),
  source_unreadable: ({ source, problem, reason }) => ({
    text: w.source.text(source, problem),
    details: [reason],
    fix: w.source.fix(problem),
  }),
};

export function wordFinding({ kind, facts, message, detail, fix }: Finding): Words {
  // A tab can stay open while the server is upgraded, and meet a kind that is new to it.
  const word = WORDS[kind] as ((facts: Finding["facts"]) => Words) | undefined;
  return word?.(facts) ?? { text: message, details: [detail], fix };
}
