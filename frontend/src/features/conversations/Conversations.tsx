import { useApi } from "../../api/useApi";
import { Search, Segments, Select } from "../../components/controls";
import { Loaded, Nothing } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { dollars, tokens } from "../../format";
import { useParams, usePeriod } from "../../url";
import { conversationsApi } from "./api";
import { ConversationTable } from "./ConversationTable";
import { m } from "./messages";
import { KeepingNotice } from "./Removed";

const PAGE_SIZE = 50;

function floors(values: number[], label: (value: number) => string): Record<string, string> {
  return Object.fromEntries(values.map((value) => [value, label(value)]));
}

const COSTS = floors([1, 5, 20], (usd) => m.conversations.costFrom(dollars(usd)));
const CONTEXTS = floors([25e3, 50e3, 100e3, 200e3], (n) => m.conversations.contextFrom(tokens(n)));

export function Conversations() {
  const [params, set] = useParams();
  const { profile, q, source, model, running, project, sort, order, cursor } = params;
  const { min_cost_usd, min_context_tokens } = params;
  const filters = { q, source, model, running, project, min_cost_usd, min_context_tokens };
  const removed = params.removed === "true" || undefined;
  const request = conversationsApi.list({
    profile,
    ...filters,
    removed,
    ...usePeriod(),
    // Subagents are nested in their parents, unless a filter is looking for them.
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
    <Page title={m.conversations.title} lead={m.conversations.lead} requests={[request]}>
      <div className="filters">
        <Search
          label={m.conversations.search}
          value={q}
          onChange={(text) => set({ q: text }, { replace: true })}
        />
        <Select
          label={m.conversations.source}
          all={m.conversations.allSources}
          options={answer.data?.sources ?? []}
          {...choice("source")}
        />
        <Select
          label={m.conversations.model}
          all={m.conversations.allModels}
          options={answer.data?.models ?? []}
          {...choice("model")}
        />
        <Select
          label={m.conversations.leastCost}
          all={m.conversations.anyCost}
          options={COSTS}
          {...choice("min_cost_usd")}
        />
        <Select
          label={m.conversations.leastContext}
          all={m.conversations.anyContext}
          options={CONTEXTS}
          {...choice("min_context_tokens")}
        />
        <Segments
          label={m.status}
          all={m.removed.others}
          options={{ true: m.conversations.onlyRunning, removed: m.removed.only }}
          value={removed ? "removed" : running}
          onChange={(chosen) =>
            set(
              chosen === "removed"
                ? { removed: "true", running: null, range: null }
                : { removed: null, running: chosen },
            )
          }
        />
        {project && (
          <button
            type="button"
            title={m.removeFilter}
            onClick={() => set({ project: null, name: null })}
          >
            {m.conversations.project(params.name ?? project)} ×
          </button>
        )}
      </div>
      {removed && <KeepingNotice profile={profile} />}
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <Panel note={<Pager total={m.conversations.total(page.total)} next={page.next} />}>
              <ConversationTable conversations={page.items} />
            </Panel>
          ) : (
            <Panel>
              <Nothing
                page={page}
                filtered={removed ? Object.values(filters).some(Boolean) : page.sources.length > 0}
              >
                {removed ? m.removed.empty : m.conversations.empty}
              </Nothing>
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}
