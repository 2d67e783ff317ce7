import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";
import { useSkillMatches } from "./useSkillMatches";

export type { Skill } from "./api";
export { skillsApi } from "./api";
export { SkillLink } from "./skillParts";

export const skills = {
  sections: [
    {
      path: "skills",
      title: m.skills.title,
      List: lazyPage("Skills", () => import("./Skills")),
      Item: lazyPage("Skill", () => import("./Skill")),
    },
  ],
  findings: findingWordings,
  search: { title: m.skills.title, order: 3, useMatches: useSkillMatches },
} satisfies Feature;
