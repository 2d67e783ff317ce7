import type { Refresh } from "../../api/client";
import { route } from "../../api/route";

// A process can end without changing a file.
const refresh: Refresh = { topic: "system", everyMs: 10_000 };

export const systemApi = {
  profiles: route(refresh, "/api/system"),
};
