import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { duration, moment, shortened } from "../../format";
import { m } from "./messages";

const wording = m.findings.approval_waiting;

export const findingWordings = {
  approval_waiting: (facts: Schemas["ApprovalFacts"]) => {
    const name = shortened(facts.title ?? facts.conversation_id);
    return {
      name,
      text: wording.text(name),
      details: [facts.command, wording.expires(moment(facts.expires_at))],
      fix: facts.source === "cli" || facts.source === "tui" ? wording.inTerminal : wording.inChat,
      group: wording.group,
    };
  },
  turn_stalled: (facts: Schemas["StallFacts"]) => {
    const words = m.findings.turn_stalled;
    const name = shortened(facts.title ?? facts.conversation_id);
    const limit = duration(facts.limit_s);
    return {
      name,
      text: words.text(name),
      details: [
        facts.waits_on === "tool" ? words.tool(facts.name, limit) : words.model(limit),
        facts.target,
      ],
      fix: facts.source === "cli" || facts.source === "tui" ? words.inTerminal : words.inChat,
      group: words.group,
    };
  },
  turns_failing: ({ turns, conversation_id, title, error }: Schemas["FailedTurnsFacts"]) => {
    const words = m.findings.turns_failing;
    const name = conversation_id ? shortened(title ?? conversation_id) : undefined;
    return {
      name,
      text: name ? words.one(name, turns) : words.all(turns),
      details: [error],
      fix: name ? words.oneFix : words.allFix,
      group: words.group,
    };
  },
  approval_expired: (facts: Schemas["ExpiredApprovalFacts"]) => {
    const { text, fix, group } = m.findings.approval_expired;
    const name = shortened(facts.title ?? facts.conversation_id);
    return { name, text: text(name, facts.approvals), details: [facts.command], fix, group };
  },
} satisfies FindingWordings;
