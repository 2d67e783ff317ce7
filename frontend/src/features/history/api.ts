import type { QueryOf } from "../../api/route";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Change = Schemas["Change"];

export const historyApi = {
  changes: (kind: Change["kind"], query: QueryOf<"/api/changes">) =>
    route({ topic: kind === "skill" ? "skills" : "memory" }, "/api/changes")({ kind, ...query }),
  tools: route({ topic: "system", everyMs: 10_000 }, "/api/system/tools"),
};
