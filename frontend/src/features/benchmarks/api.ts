import type { Refresh } from "../../api/client";
import { wholeListRoute } from "../../api/route";

const refresh: Refresh = { topic: "benchmarks" };

export const benchmarksApi = {
  list: wholeListRoute(refresh, "/api/benchmarks"),
};
