import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { moment, shortened } from "../../format";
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
} satisfies FindingWordings;
