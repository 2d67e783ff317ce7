import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { useProfile } from "../../url";
import { LatestBenchmarks } from "../benchmarks";
import { memwatchApi } from "./api";
import { HeapDumps } from "./HeapDumps";
import { m } from "./messages";
import { RecentRss } from "./RecentRss";
import { TraceTable } from "./TraceTable";
import { Tree } from "./Tree";
import { largest, traceKey, traceName, traceSource, useTraceHref, Verdict } from "./traceParts";

const MOST_CHARTS = 6;

export function Traces() {
  const profile = useProfile();
  const href = useTraceHref();
  // There can be a thousand traces, and only the live ones change by the second.
  const allTraces = useApi(memwatchApi.traces({ profile }), SLOW_REST_MS).data?.items ?? [];
  const answer = useApi(memwatchApi.traces({ profile, live: true }));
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
            <TraceTable
              traces={[...page.items, ...allTraces.filter((trace) => !live.has(traceKey(trace)))]}
            >
              <Nothing page={page}>{m.processes.empty}</Nothing>
            </TraceTable>
            <HeapDumps />
            <LatestBenchmarks />
          </>
        );
      }}
    </Loaded>
  );
}
