import { useApi } from "../../api/useApi";
import { Panel } from "../../components/Panel";
import { useHref } from "../../url";
import { benchmarksApi } from "./api";
import { BenchmarkTable, latestOfEach } from "./BenchmarkTable";
import { m } from "./messages";

export function LatestBenchmarks() {
  const href = useHref()("/processes", { view: "benchmarks" });
  const runs = useApi(benchmarksApi.list({})).data?.items ?? [];
  if (!runs.length) return null;
  return (
    <Panel title={m.benchmarks.title} href={href}>
      <BenchmarkTable runs={latestOfEach(runs)} />
    </Panel>
  );
}
