import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { listed, moment, percent, shortened, tokens } from "../../format";
import { m } from "./messages";

const wording = m.findings;

function titleOf(facts: { conversation_id: string; title: string | null }): string {
  return shortened(facts.title ?? facts.conversation_id);
}

export const findingWordings = {
  context_high: (facts: Schemas["ContextFacts"]) => {
    const { context_tokens: used, window_tokens: window, estimated } = facts;
    return {
      name: titleOf(facts),
      text: wording.context_high.text(titleOf(facts), percent(window && used / window), estimated),
      details: [wording.context_high.detail(tokens(used), tokens(window))],
      fix: wording.context_high.fix,
      group: wording.context_high.group,
    };
  },
  never_compacted: (facts: Schemas["ContextFacts"]) => ({
    name: titleOf(facts),
    text: wording.never_compacted.text(
      titleOf(facts),
      tokens(facts.context_tokens),
      facts.estimated,
    ),
    fix: wording.never_compacted.fix,
    group: wording.never_compacted.group,
  }),
  compaction_loop: (facts: Schemas["CompactionLoopFacts"]) => ({
    name: titleOf(facts),
    text: wording.compaction_loop.text(titleOf(facts), facts.compactions, facts.minutes),
    fix: wording.compaction_loop.fix,
    group: wording.compaction_loop.group,
  }),
  tool_loop: (facts: Schemas["ToolLoopFacts"]) => {
    const text = facts.identical ? wording.tool_loop.identical : wording.tool_loop.failing;
    return {
      name: titleOf(facts),
      text: text(titleOf(facts), listed(facts.tools), facts.repeats, facts.at_least),
      details: [facts.error],
      fix: wording.tool_loop.fix,
      group: wording.tool_loop.group,
    };
  },
  prune_coming: (facts: Schemas["PruneFacts"]) => ({
    name: "state.db",
    text: wording.prune_coming.text(facts.sessions, facts.retention_days),
    details: [wording.prune_coming.detail(moment(facts.first_at))],
    fix: wording.prune_coming.fix(facts.keeping),
    group: wording.prune_coming.group,
  }),
} satisfies FindingWordings;
