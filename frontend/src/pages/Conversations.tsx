import { api } from "../api/client";
import { useApi } from "../api/useApi";
import { Search, Segments, Select } from "../components/controls";
import { Loaded, Nothing } from "../components/Loaded";
import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { SessionTable } from "../components/SessionTable";
import { m } from "../messages";
import { useParams, usePeriod } from "../url";

const PAGE_SIZE = 50;

export function Conversations() {
  const [params, set] = useParams();
  const { profile, q, source, model, running, project, sort, order, cursor } = params;
  const filters = { q, source, model, running, project, ...usePeriod() };
  const request = api.sessions({ profile, ...filters, sort, order, cursor, limit: PAGE_SIZE });
  const answer = useApi(request);
  const turnTo = (next: string | null) => {
    set({ cursor: next });
    window.scrollTo(0, 0);
  };
  return (
    <Page title={m.sessions.title} lead={m.sessions.lead} requests={[request]}>
      <div className="filters">
        <Search
          label={m.sessions.search}
          value={q}
          onChange={(text) => set({ q: text }, { replace: true })}
        />
        <Select
          label={m.sessions.source}
          all={m.sessions.allSources}
          value={source}
          options={answer.data?.sources ?? []}
          onChange={(chosen) => set({ source: chosen })}
        />
        <Select
          label={m.sessions.model}
          all={m.sessions.allModels}
          value={model}
          options={answer.data?.models ?? []}
          onChange={(chosen) => set({ model: chosen })}
        />
        <Segments
          label={m.status}
          all={m.all}
          value={running}
          options={{ true: m.sessions.onlyRunning }}
          onChange={(chosen) => set({ running: chosen })}
        />
        {project && (
          <button
            type="button"
            title={m.sessions.removeFilter}
            onClick={() => set({ project: null, name: null })}
          >
            {m.sessions.project(params.name ?? project)} ×
          </button>
        )}
      </div>
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <Panel
              note={
                <>
                  <span>{m.sessions.total(page.total)}</span>
                  <span className="line">
                    {cursor && (
                      <button type="button" onClick={() => turnTo(null)}>
                        {m.sessions.first}
                      </button>
                    )}
                    {page.next && (
                      <button type="button" onClick={() => turnTo(page.next)}>
                        {m.sessions.next}
                      </button>
                    )}
                  </span>
                </>
              }
            >
              <SessionTable sessions={page.items} sortable />
            </Panel>
          ) : (
            <Panel>
              <Nothing page={page} filtered={page.sources.length > 0}>
                {m.sessions.empty}
              </Nothing>
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}
