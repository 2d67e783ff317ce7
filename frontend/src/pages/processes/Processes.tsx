import { useLocation } from "wouter";
import { api } from "../../api/routes";
import { Segments } from "../../components/controls";
import { Page } from "../../components/Page";
import { m } from "../../messages";
import { useHref, useParams } from "../../url";
import { Benchmarks } from "./Benchmarks";
import { Compare } from "./Compare";
import { Traces } from "./Traces";
import "../../styles/processes.css";

function viewOf(view: string | undefined, profile: string | undefined) {
  const traces = api.traces({ profile });
  if (view === "benchmarks") return { View: Benchmarks, requests: [api.benchmarks()] };
  if (view === "compare") {
    const groups = ["engine", "version"].map((by) => api.traceGroups({ profile, by }));
    return { View: Compare, requests: [traces, ...groups] };
  }
  const requests = [traces, api.processes({ profile }), api.heapDumps({ profile })];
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
