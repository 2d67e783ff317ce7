import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { m } from "./messages";

const wording = m.findings;

export const findingWordings = {
  source_unreadable: ({ source, problem, reason }: Schemas["SourceFacts"]) => ({
    text: wording.source_unreadable.text(source, problem),
    details: [reason],
    fix: wording.source_unreadable.fix(problem),
    group: wording.source_unreadable.group,
  }),
  config_invalid: ({ file, reason }: Schemas["InvalidConfigFacts"]) => ({
    text: wording.config_invalid.text(file),
    details: [reason],
    fix: wording.config_invalid.fix,
    group: () => wording.config_invalid.text(file),
  }),
  config_needs_restart: ({ file, settings }: Schemas["PendingConfigFacts"]) => ({
    text: wording.config_needs_restart.text(file, settings.join(", ")),
    fix: wording.config_needs_restart.fix,
    group: () => wording.config_needs_restart.fix,
  }),
} satisfies FindingWordings;
