import { lazy, Suspense } from "react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { processApi } from "../../api/processes";
import { Segments } from "../../components/controls";
import { Page } from "../../components/Page";
import { m } from "../../messages";
import { useHref, useParams } from "../../url";
import "../../styles/processes.css";

const Traces = lazy(() => import("./Traces"));
const Compare = lazy(() => import("./Compare"));
const Benchmarks = lazy(() => import("./Benchmarks"));

function viewOf(view: string | undefined, profile: string | undefined) {
  const traces = api.traces({ profile });
  if (view === "benchmarks") return { View: Benchmarks, requests: [processApi.benchmarks()] };
  if (view === "compare") {
    const groups = ["engine", "version"].map((by) => processApi.groups({ profile, by }));
    return { View: Compare, requests: [traces, ...groups] };
  }
  const requests = [traces, processApi.tree({ profile }), processApi.dumps({ profile })];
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
      <Suspense>
        <View />
      </Suspense>
    </Page>
  );
}
