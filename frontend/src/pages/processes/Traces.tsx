import { api } from "../../api/routes";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { RecentRss } from "../../charts/RecentRss";
import { ProfileTag } from "../../components/Badge";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { largest, traceKey, traceSource, useTraceHref, Verdict } from "../../components/traceParts";
import { traceName } from "../../format";
import { m } from "../../messages";
import { useHref, useProfile } from "../../url";
import { BenchmarkTable, latestOfEach } from "./BenchmarkTable";
import { Fleet } from "./Fleet";
import { HeapDumps } from "./HeapDumps";
import { Tree } from "./Tree";

const MOST_CHARTS = 6;

export function Traces() {
  const profile = useProfile();
  const href = useTraceHref();
  // The whole fleet can be a thousand rows, and only the live ones change by the second.
  const fleet = useApi(api.traces({ profile }), SLOW_REST_MS).data?.items ?? [];
  const answer = useApi(api.traces({ profile, live: true }));
  return (
    <Loaded answer={answer}>
      {(page) => {
        const live = new Set(page.items.map(traceKey));
        return (
          <>
            <Tree />
            <div className="columns">
              {largest(page.items, MOST_CHARTS).map((trace) => (
                <Panel
                  key={traceKey(trace)}
                  href={href(trace)}
                  aside={<Verdict trace={trace} />}
                  title={
                    <>
                      {traceName(trace)} <ProfileTag profile={trace.profile} />
                      <small>{traceSource(trace)}</small>
                    </>
                  }
                >
                  <RecentRss traces={[trace]} height={130} label={m.processes.rss} />
                </Panel>
              ))}
            </div>
            <Fleet traces={[...page.items, ...fleet.filter((trace) => !live.has(traceKey(trace)))]}>
              <Nothing page={page}>{m.processes.empty}</Nothing>
            </Fleet>
            <HeapDumps />
            <LatestBenchmarks />
          </>
        );
      }}
    </Loaded>
  );
}

function LatestBenchmarks() {
  const href = useHref()("/processes", { view: "benchmarks" });
  const runs = useApi(api.benchmarks()).data?.items ?? [];
  if (!runs.length) return null;
  return (
    <Panel title={m.processes.benchmarks.title} href={href}>
      <BenchmarkTable runs={latestOfEach(runs)} />
    </Panel>
  );
}
