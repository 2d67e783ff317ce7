// This file puts the facts of a change, a cache miss and a saving into the reader's language.
import type { Schemas } from "../../api/types";
import {
  count,
  dollars,
  dotted,
  duration,
  listed,
  percent,
  shortened,
  signedDollars,
  tokens,
} from "../../format";
import { m } from "./messages";

type Change = Schemas["CostChange"];

export function describeChange(change: Change): string {
  const text = m.change;
  const who = text.workloads[change.workload_kind](change.workload);
  const subject = change.task === "main" ? who : text.inTask(who, change.task);
  return text.sentence(subject, predicate(change), signedDollars(change.delta_usd));
}

function predicate(change: Change): string {
  const { cause, before, after, runs_before, runs_after, model_before, model_after } = change;
  const text = m.change.causes;
  if (runs_before !== null && runs_after !== null) {
    const times = runs_after / runs_before;
    const isWhole = times >= 2 && Math.abs(times - Math.round(times)) < 0.05;
    const runs = [count(runs_after), count(runs_before)] as const;
    return isWhole ? text.asOften(Math.round(times), ...runs) : text.runs(...runs);
  }
  if (cause === "price" && model_before !== model_after) {
    return text.model(model_before ?? m.unknown, model_after ?? m.unknown);
  }
  const format = {
    calls: count,
    prompt_size: tokens,
    output_size: tokens,
    cache: percent,
    price: dollars,
  }[cause];
  return text[cause](format(after), format(before));
}

/** Gives the reason for a cache miss, and what it cost. */
export function describeMiss({ reason, idle_s, cost_usd, ...miss }: Schemas["CacheMiss"]): string {
  const why = reason === "idle" ? m.miss.idle(duration(idle_s)) : m.miss.reasons[reason];
  return dotted([
    why,
    m.miss.tokens(tokens(miss.tokens)),
    cost_usd !== null && signedDollars(cost_usd),
  ]);
}

export interface SavingWords {
  title: string;
  evidence: string;
  fix: string;
  givesUp: string;
}

export function describeSaving({
  kind,
  subject,
  evidence,
  command,
}: Schemas["Saving"]): SavingWords {
  const text = m.savings.kinds;
  const [size, calls] = [tokens(evidence.tokens), count(evidence.calls)];
  const [seen, names] = [count(evidence.conversations), listed(evidence.names)];
  const carried = m.savings.carried(size, calls);
  switch (kind) {
    case "unused_toolsets": {
      const { title, unused, rough, fix, givesUp, allJobs } = text[kind];
      const where = evidence.is_job ? "job" : "platform";
      return {
        title: title[where](subject),
        evidence: `${evidence.is_rough ? rough(seen) : unused(names, seen)} ${carried}`,
        fix: fix[where],
        givesUp: evidence.is_job && command ? `${givesUp} ${allJobs}` : givesUp,
      };
    }
    case "unused_mcp_server":
      return {
        ...text[kind],
        title: text[kind].title(subject),
        evidence: `${text[kind].unused} ${carried}`,
      };
    case "large_context_file":
      return {
        title: text[kind].title(subject),
        evidence: `${carried} ${evidence.title ?? ""}`,
        fix: text[kind].fix,
        givesUp: command ? `${text[kind].givesUp} ${text[kind].cuts}` : text[kind].givesUp,
      };
    case "unused_skills":
      return {
        ...text[kind],
        title: text[kind].title(evidence.names.length),
        evidence: `${carried} ${names}`,
      };
    case "short_cache_life":
      return { ...text[kind], evidence: text[kind].evidence(size) };
    case "poor_cache_use":
      return {
        ...text[kind],
        title: text[kind].title(subject),
        evidence: text[kind].evidence(percent(evidence.share)),
      };
    case "long_conversation":
      return {
        ...text[kind],
        title: text[kind].title(shortened(evidence.title ?? subject)),
        evidence: text[kind].evidence(size, calls),
      };
    case "silent_job":
      return {
        ...text[kind],
        title: text[kind].title(subject),
        evidence: text[kind].evidence(percent(evidence.share), seen),
        fix: text[kind].fix(`scripts/${evidence.title}`),
      };
    case "costly_side_task":
      return {
        ...text[kind],
        title: text[kind].title(subject),
        evidence: text[kind].evidence(calls, evidence.model ?? m.unknown),
        fix: text[kind].fix(evidence.cheaper_model ?? text[kind].anySmall),
      };
  }
}
