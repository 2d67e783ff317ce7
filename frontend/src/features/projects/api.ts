import type { Refresh } from "../../api/client";
import { wholeListRoute } from "../../api/route";

// The state of a git repository changes outside the home, where nothing is watched.
const refresh: Refresh = { topic: "projects", everyMs: 5000 };

export const projectsApi = {
  list: wholeListRoute(refresh, "/api/projects"),
};
