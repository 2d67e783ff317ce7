import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { m } from "./messages";
import { useProjectMatches } from "./useProjectMatches";

export { projectsApi } from "./api";
export { ProjectLink } from "./ProjectLink";

export const projects = {
  sections: [
    {
      path: "projects",
      title: m.projects.title,
      List: lazyPage("Projects", () => import("./Projects")),
    },
  ],
  search: { title: m.projects.title, order: 5, useMatches: useProjectMatches },
} satisfies Feature;
