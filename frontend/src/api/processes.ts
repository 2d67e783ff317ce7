import { type Query, queryString, type Request } from "./client";
import type { Schemas } from "./types";

const MOST = 5000;

/** These have no topic of their own: they change when the traces do. */
function withTraces<T>(route: string, query: Query): Request<T> {
  return { topic: "memwatch", url: `api/${route}${queryString({ ...query, limit: MOST })}` };
}

export const processApi = {
  tree: (query: Query) => withTraces<Schemas["ProcessPage"]>("processes", query),
  groups: (query: Query) => withTraces<Schemas["TraceGroupPage"]>("processes/groups", query),
  dumps: (query: Query) => withTraces<Schemas["HeapDumpPage"]>("processes/heapdumps", query),
  marks: (id: string, query: Query) =>
    withTraces<Schemas["MarkPage"]>(`memwatch/${encodeURIComponent(id)}/marks`, query),
  benchmarks: (): Request<Schemas["BenchmarkPage"]> => ({
    topic: "benchmarks",
    url: `api/benchmarks?limit=${MOST}`,
  }),
};

/** For what is costly to answer and rarely changes, while samples arrive every second. */
export const SLOW_REST_MS = 3000;
