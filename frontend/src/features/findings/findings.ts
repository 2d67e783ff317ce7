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
} satisfies FindingWordings;
