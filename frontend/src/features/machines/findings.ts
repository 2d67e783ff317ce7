import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { m } from "./messages";

const wording = m.findings.machine_unreachable;

export const findingWordings = {
  machine_unreachable: ({ machine, reason, http_status }: Schemas["MachineFacts"]) => ({
    text: wording.text(machine, wording.states[reason]),
    details: [http_status !== null && `HTTP ${http_status}`],
    fix: wording.fixes[reason],
    group: wording.group,
  }),
} satisfies FindingWordings;
