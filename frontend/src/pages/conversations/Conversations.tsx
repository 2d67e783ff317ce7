import { conversationApi } from "../../api/conversations";
import { useApi } from "../../api/useApi";
import { Search, Segments, Select } from "../../components/controls";
import { Loaded, Nothing } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { dollars, tokens } from "../../format";
import { m } from "../../messages";
import { useParams, usePeriod } from "../../url";
import { ConversationTable } from "./ConversationTable";

const PAGE_SIZE = 50;

function floors(values: number[], label: (value: number) => string): Record<string, string> {
  return Object.fromEntries(values.map((value) => [value, label(value)]));
}

const COSTS = floors([1, 5, 20], (usd) => m.sessions.costFrom(dollars(usd)));
const CONTEXTS = floors([25e3, 50e3, 100e3, 200e3], (n) => m.sessions.contextFrom(tokens(n)));

export function Conversations() {
  const [params, set] = useParams();
  const { profile, q, source, model, running, project, sort, order, cursor } = params;
  const { min_cost_usd, min_context_tokens } = params;
  const filters = { q, source, model, running, project, min_cost_usd, min_context_tokens };
  const request = conversationApi.list({
    profile,
    ...filters,
    ...usePeriod(),
    // They are nested in their parents, unless they are being looked for.
    subagents: q || source || model || running ? undefined : false,
    sort,
    order,
    cursor,
    limit: PAGE_SIZE,
  });
  const answer = useApi(request);
  const choice = (name: string) => ({
    value: params[name],
    onChange: (chosen: string) => set({ [name]: chosen }),
  });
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
          options={answer.data?.sources ?? []}
          {...choice("source")}
        />
        <Select
          label={m.sessions.model}
          all={m.sessions.allModels}
          options={answer.data?.models ?? []}
          {...choice("model")}
        />
        <Select
          label={m.sessions.leastCost}
          all={m.sessions.anyCost}
          options={COSTS}
          {...choice("min_cost_usd")}
        />
        <Select
          label={m.sessions.leastContext}
          all={m.sessions.anyContext}
          options={CONTEXTS}
          {...choice("min_context_tokens")}
        />
        <Segments
          label={m.status}
          all={m.all}
          options={{ true: m.sessions.onlyRunning }}
          {...choice("running")}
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
            <Panel note={<Pager total={m.sessions.total(page.total)} next={page.next} />}>
              <ConversationTable conversations={page.items} />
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
