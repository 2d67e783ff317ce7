import type { Schemas } from "../../api/types";
import type { Answer } from "../../api/useApi";
import { CARD_CHART_HEIGHT } from "../../charts/Plot";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { megabytes } from "../../format";
import { useHref } from "../../url";
import { m } from "./messages";
import { RecentRss } from "./RecentRss";
import { largest, stillRunning } from "./traceParts";

const MOST_LINES = 6;

export function RssCard({ answer }: { answer: Answer<Schemas["TracePage"]> }) {
  const traces = stillRunning(answer.data?.items ?? []);
  // As on the Processes page, the total leaves out hermes-watch itself.
  const counted = traces.filter((trace) => trace.role !== "dashboard");
  return (
    <Panel
      title={m.rssCard.title}
      href={useHref()("/processes")}
      aside={
        counted.length > 0 && (
          <>
            <span className="muted">{m.processes.tree.overall(counted.length)}</span>
            <b className="headline">{megabytes(counted.reduce((kb, t) => kb + t.last_kb, 0))}</b>
          </>
        )
      }
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <RecentRss
              traces={largest(traces.length ? traces : page.items, MOST_LINES)}
              height={CARD_CHART_HEIGHT}
            />
          ) : (
            <Nothing page={page}>{m.rssCard.empty}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}
