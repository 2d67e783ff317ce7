import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { listed } from "../../format";
import { m } from "./messages";

const wording = m.findings.skill_broken;

function cause({ shadowed_by, clashes_with, reason }: Schemas["SkillFacts"]): string {
  if (clashes_with.length) return wording.clashes(listed(clashes_with));
  return shadowed_by ? wording.shadowed(shadowed_by) : reason;
}

export const findingWordings = {
  skill_broken: (facts: Schemas["SkillFacts"]) => ({
    text: facts.loaded ? wording.faulty(facts.name) : wording.dropped(facts.name),
    details: [cause(facts)],
    fix: facts.clashes_with.length ? wording.clashFix : wording.fix(facts.path),
    group: wording.group,
  }),
} satisfies FindingWordings;
