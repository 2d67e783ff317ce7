import type { Refresh } from "../../api/client";
import { route, wholeListRoute } from "../../api/route";
import type { Schemas } from "../../api/types";

export type Trace = Schemas["TraceSummary"];
export type Series = Schemas["TraceSeries"];

// A trace stops being live with the clock alone.
const refresh: Refresh = { topic: "memwatch", everyMs: 15_000 };

export const memwatchApi = {
  traces: wholeListRoute(refresh, "/api/memwatch"),
  trace: route(refresh, "/api/memwatch/{trace_id}"),
  series: route(refresh, "/api/memwatch/{trace_id}/series"),
  marks: wholeListRoute(refresh, "/api/memwatch/{trace_id}/marks"),
  turns: wholeListRoute(refresh, "/api/memwatch/{trace_id}/turns"),
  processes: wholeListRoute(refresh, "/api/processes"),
  traceGroups: wholeListRoute(refresh, "/api/processes/groups"),
  heapDumps: wholeListRoute(refresh, "/api/processes/heapdumps"),
};
