import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { m } from "./messages";

const wording = m.findings;

export const findingWordings = {
  log_errors: ({ cause, logger, times, usual_per_hour, error }: Schemas["LogErrorFacts"]) => ({
    text: wording.log_errors[cause](logger ?? "Hermes", times),
    details: [usual_per_hour !== null && wording.log_errors.usual(usual_per_hour), error],
    fix: wording.log_errors.fix,
    group: wording.log_errors.group,
  }),
} satisfies FindingWordings;
