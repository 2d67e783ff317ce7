import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type MemoryStore = Schemas["MemoryStore"];

const refresh: Refresh = { topic: "memory" };

export const memoryApi = {
  list: route(refresh, "/api/memory"),
};
