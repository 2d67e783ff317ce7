import { useApi } from "../../api/useApi";
import { Search, Select } from "../../components/controls";
import { useParams, usePeriod } from "../../url";
import { projectsApi } from "../projects";
import { MAX_QUERY_CHARS } from "./api";
import { m } from "./messages";

// Only the projects' names are needed here, and those rarely change.
const PROJECTS_REST_MS = 30_000;

export function Filters() {
  const [params, set] = useParams();
  const period = usePeriod();
  const projects = useApi(projectsApi.list({ profile: params.profile }), PROJECTS_REST_MS).data;
  const names = projects?.items.map(({ id, kind, name }) => [
    id,
    kind === "none" ? m.noProject : name,
  ]);
  const choice = (name: string) => ({
    value: params[name],
    onChange: (chosen: string) => set({ [name]: chosen }),
  });
  const dayInput = (name: "since" | "until") => (
    <label className="line muted">
      {m.activity[name]}
      <input
        type="date"
        value={period[name]?.slice(0, 10) ?? ""}
        onChange={({ target }) =>
          set({ ...period, range: null, [name]: target.value }, { replace: true })
        }
      />
    </label>
  );
  return (
    <div className="filters action-filters">
      <Search
        label={m.activity.search}
        value={params.q}
        onChange={(text) => set({ q: text.slice(0, MAX_QUERY_CHARS) }, { replace: true })}
      />
      <Select
        label={m.activity.kind}
        all={m.activity.allKinds}
        options={m.activity.kinds}
        {...choice("kind")}
      />
      <Select
        label={m.activity.outcome}
        all={m.activity.allOutcomes}
        options={m.activity.outcomes}
        {...choice("status")}
      />
      <Select
        label={m.activity.project}
        all={m.activity.allProjects}
        options={Object.fromEntries(names ?? [])}
        {...choice("project")}
      />
      {dayInput("since")}
      {dayInput("until")}
      {params.conversation && (
        <button type="button" title={m.removeFilter} onClick={() => set({ conversation: null })}>
          {m.oneConversation} ×
        </button>
      )}
    </div>
  );
}
