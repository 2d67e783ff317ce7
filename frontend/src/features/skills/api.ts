import type { Refresh } from "../../api/client";
import { route, wholeListRoute } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Skill = Schemas["Skill"];

const refresh: Refresh = { topic: "skills" };

export const skillsApi = {
  list: wholeListRoute(refresh, "/api/skills"),
  one: route(refresh, "/api/skills/{skill_id}"),
};
