import type { Refresh } from "../../api/client";
import { route } from "../../api/route";
import type { Schemas } from "../../api/types";

export type LogRecord = Schemas["LogRecord"];

const refresh: Refresh = { topic: "logs" };

export const logsApi = {
  records: route(refresh, "/api/logs"),
  groups: route(refresh, "/api/logs/groups"),
};
