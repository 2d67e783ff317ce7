import { Link } from "wouter";
import type { Schemas, Usage } from "../../api/types";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { Segments } from "../../components/controls";
import { Cost, Stat, Stats, Tokens } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Panel } from "../../components/Panel";
import { count, day, dollars, dotted, isPartlyPriced, percent, tokens } from "../../format";
import { useParams, usePeriod, useToday } from "../../url";
import { billApi, Savings, WhatChanged } from "../bill";
import { costsApi } from "./api";
import { Prices, Reconciliation, TokenKinds } from "./Basis";
import { Breakdown, Costliest, hitRate } from "./Breakdown";
import { type Dimension, nameOf, useCostsHref, useFilters } from "./drill";
import { Filters } from "./Filters";
import { Latency } from "./Latency";
import { m } from "./messages";
import { BudgetWarnings, Outlook } from "./Outlook";
import { SpendChart } from "./SpendChart";
import "./costs.css";

const DATE = /^\d{4}-\d\d-\d\d$/;
const MOST_CONVERSATIONS = 100;
const CAUSES = 5;
const COSTLIEST = 5;
const SIDE_REST_MS = 500;

export function Costs() {
  const [{ profile, by: asked = "", measure }, set] = useParams();
  const by = (Object.hasOwn(m.costs.by, asked) ? asked : "model") as Dimension;
  const split = ["day", "hour", "conversation"].includes(by) ? "model" : by;
  const [period, filters, today, href] = [usePeriod(), useFilters(), useToday(), useCostsHref()];
  const query = { profile, ...period, ...filters };
  const requests = {
    daily: costsApi.list({ ...query, by: "day", split }),
    grouped: costsApi.list({
      ...query,
      by,
      ...(by === "conversation" && { limit: MOST_CONVERSATIONS }),
    }),
    costliest: costsApi.list({ ...query, by: "conversation", limit: COSTLIEST }),
    latency: costsApi.latency(query),
    budgets: costsApi.budgets({ profile }),
    change: billApi.change({ ...query, limit: CAUSES }),
    savings: billApi.savings({ profile }),
  };
  const daily = useApi(requests.daily);
  const grouped = useApi(requests.grouped).data;
  const costliest = useApi(requests.costliest, SIDE_REST_MS).data;
  const latency = useApi(requests.latency, SIDE_REST_MS).data;
  const budgets = useApi(requests.budgets, SIDE_REST_MS).data;
  const filtered = Object.values(filters).some(Boolean);
  const change = useApi(requests.change, SLOW_REST_MS).data;
  const savings = useApi(filtered ? undefined : requests.savings, SLOW_REST_MS).data;
  const outlook = budgets && !budgets.partial && !filtered && <Outlook page={budgets} />;

  const chart = (page: Schemas["CostPage"]) => {
    const days = [period.since, ...page.items.map(({ key }) => key), period.until ?? today]
      .filter((day) => DATE.test(day ?? ""))
      .sort();
    const exact = page.dated && page.dated.exact_tokens / (page.overall.total_tokens || 1);
    return (
      <Panel
        title={m.costs.perDay}
        note={m.costs.dating(zoneName(page.timezone), percent(exact))}
        aside={
          <Segments
            label={m.costs.measure}
            all={m.usage.cost}
            value={measure}
            options={{ tokens: m.usage.tokens }}
            onChange={(chosen) => set({ measure: chosen })}
          />
        }
      >
        <SpendChart
          rows={page.items}
          split={split}
          first={days[0] ?? today}
          last={days.at(-1) ?? today}
          measure={measure === "tokens" ? "total_tokens" : "cost_usd"}
          height={220}
          name={(part) => deletedName(page, split, part.key) ?? nameOf(split, part)}
          dayHref={(day) => href({ since: day, until: day })}
        />
      </Panel>
    );
  };

  return (
    <Page title={m.costs.title} lead={m.costs.lead} requests={Object.values(requests)}>
      <BudgetWarnings page={budgets} />
      <Filters by={by} period={period} chosen={daily.data?.filters} />
      <Loaded answer={daily}>
        {(page) =>
          page.total ? (
            <>
              <WhatChanged page={change} />
              <Headline usage={page.overall} partial={page.partial} />
              {chart(page)}
              {!filtered && <Savings page={savings} />}
              <Panel title={m.costs.breakdown} note={deletedNote(page)}>
                {grouped && <Breakdown page={grouped} by={by} />}
              </Panel>
              {outlook}
              <div className="columns">
                <Panel
                  title={m.costs.costliest}
                  aside={<Link href={href({ by: "conversation" })}>{m.costs.seeAll}</Link>}
                >
                  {costliest && <Costliest rows={costliest.items} />}
                </Panel>
                <TokenKinds page={page} />
                <Latency page={latency} />
                <Reconciliation page={page} />
                <Prices page={page} />
              </div>
            </>
          ) : (
            <>
              <Panel>
                <Nothing page={page} filtered={filtered && !page.partial}>
                  {page.partial ? m.costs.scan.nothingYet : m.costs.empty}
                </Nothing>
              </Panel>
              {outlook}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function deletedName(page: Schemas["CostPage"], split: string, key: string): string | undefined {
  const deleted = page.deleted_profiles.find(({ profile }) => profile === key);
  if (split !== "profile" || !deleted) return undefined;
  return dotted([deleted.name, m.costs.deleted(day(deleted.removed_at))]);
}

function deletedNote({ deleted_profiles }: Schemas["CostPage"]): string | undefined {
  const names = [...new Set(deleted_profiles.map(({ name }) => name))];
  return names.length ? m.costs.withDeleted(names) : undefined;
}

/** The sign in a name such as Etc/GMT+8 is the opposite of its offset's. */
function zoneName(zone: string): string {
  return zone.replace("Etc/GMT+", "UTC-").replace("Etc/GMT-", "UTC+").replace("Etc/", "");
}

function costNote(usage: Usage): string {
  if (isPartlyPriced(usage) || usage.cost_usd === null) return m.costs.atLeast;
  if (!usage.billed_usd) return m.costs.estimated;
  return usage.estimated_usd ? m.costs.partlyBilled(dollars(usage.billed_usd)) : m.costs.allBilled;
}

function Headline({ usage, partial }: { usage: Usage; partial: boolean }) {
  const kinds = m.costs.kinds(
    tokens(usage.input_tokens),
    tokens(usage.output_tokens),
    tokens(usage.cache_read_tokens),
    tokens(usage.cache_write_tokens),
  );
  let unpricedNote = usage.unpriced_tokens ? m.costs.notInCost : m.costs.allPriced;
  if (usage.partly_priced_tokens) {
    unpricedNote = m.costs.partlyPriced(tokens(usage.partly_priced_tokens));
  }
  return (
    <Stats>
      <Stat label={m.usage.cost} note={partial ? m.costs.scan.soFar : costNote(usage)}>
        <Cost usage={usage} />
      </Stat>
      <Stat label={m.usage.tokens} note={kinds}>
        <Tokens value={usage.total_tokens} />
      </Stat>
      <Stat label={m.costs.calls} note={m.costs.reasoning(tokens(usage.reasoning_tokens))}>
        {count(usage.api_calls)}
      </Stat>
      <Stat label={m.costs.hitRate} note={m.costs.hitRateNote}>
        {percent(hitRate(usage))}
      </Stat>
      <Stat label={m.costs.unpricedTokens} note={unpricedNote}>
        <Tokens value={usage.unpriced_tokens} />
      </Stat>
    </Stats>
  );
}
