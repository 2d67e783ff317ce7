import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { m } from "./messages";

const wording = m.findings;

export const findingWordings = {
  skill_broken: ({ name, path, loaded, shadowed_by, reason }: Schemas["SkillFacts"]) => ({
    text: loaded ? wording.skill_broken.faulty(name) : wording.skill_broken.dropped(name),
    details: [shadowed_by ? wording.skill_broken.shadowed(shadowed_by) : reason],
    fix: wording.skill_broken.fix(path),
    group: wording.skill_broken.group,
  }),
} satisfies FindingWordings;
