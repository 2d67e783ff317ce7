import { useLocation } from "wouter";
import { Segments } from "../../components/controls";
import { Page } from "../../components/Page";
import { useHref, useParams } from "../../url";
import { Benchmarks, benchmarksApi } from "../benchmarks";
import { memwatchApi } from "./api";
import { Compare } from "./Compare";
import { m } from "./messages";
import { Traces } from "./Traces";
import "./processes.css";

function viewOf(view: string | undefined, profile: string | undefined) {
  const traces = memwatchApi.traces({ profile });
  if (view === "benchmarks") return { View: Benchmarks, requests: [benchmarksApi.list({})] };
  if (view === "compare") {
    const groups = (["engine", "version"] as const).map((by) =>
      memwatchApi.traceGroups({ profile, by }),
    );
    return { View: Compare, requests: [traces, ...groups] };
  }
  const requests = [traces, memwatchApi.processes({ profile }), memwatchApi.heapDumps({ profile })];
  return { View: Traces, requests };
}

export function Processes() {
  const [{ profile, view }] = useParams();
  const [, navigate] = useLocation();
  const href = useHref();
  const { View, requests } = viewOf(view, profile);
  return (
    <Page title={m.processes.title} lead={m.processes.lead} requests={requests}>
      <div className="view-tabs">
        <Segments
          label={m.processes.view}
          all={m.processes.traces}
          value={view}
          options={m.processes.views}
          onChange={(chosen) => navigate(href("/processes", { view: chosen }))}
        />
      </div>
      <View />
    </Page>
  );
}
