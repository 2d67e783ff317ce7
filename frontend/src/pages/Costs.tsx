import { Link } from "wouter";
import { api, type Query } from "../api/client";
import type { Schemas, Usage } from "../api/types";
import { useApi } from "../api/useApi";
import { SpendChart } from "../charts/SpendChart";
import { Segments } from "../components/controls";
import { Cost, Meter, Stat, Stats, Tokens } from "../components/figures";
import { Loaded, Nothing } from "../components/Loaded";
import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { type Column, Table } from "../components/Table";
import { usageColumns } from "../components/usageColumns";
import { count, isPartlyPriced, percent, tokens } from "../format";
import { m } from "../messages";
import { useHref, useParams, usePeriod, useToday } from "../url";

type Dimension = keyof typeof m.costs.by;
type Row = Usage & { key: string | null };

const DATE = /^\d{4}-\d\d-\d\d$/;

export function Costs() {
  const [{ profile, by = "model", measure }, set] = useParams();
  const period = usePeriod();
  const today = useToday();
  const dailyRequest = api.costs({ profile, ...period, by: "day", split: "model" });
  const groupedRequest = api.costs({ profile, ...period, by });
  const daily = useApi(dailyRequest);
  const grouped = useApi(groupedRequest).data;
  const known = (...days: (string | undefined)[]) =>
    days.filter((day) => DATE.test(day ?? "")).sort();

  return (
    <Page title={m.costs.title} lead={m.costs.lead} requests={[dailyRequest, groupedRequest]}>
      <Loaded answer={daily}>
        {(page) => {
          const keys = page.items.map(({ key }) => key);
          const days = known(period.since, ...keys, period.until ?? today);
          return page.total ? (
            <>
              <Headline usage={page.overall} />
              <Panel
                title={m.costs.perDay}
                note={m.costs.dating(page.timezone)}
                aside={
                  <Segments
                    label={m.costs.measure}
                    all={m.costs.cost}
                    value={measure}
                    options={{ tokens: m.costs.tokens }}
                    onChange={(chosen) => set({ measure: chosen })}
                  />
                }
              >
                <SpendChart
                  rows={page.items}
                  first={days[0] ?? today}
                  last={days.at(-1) ?? today}
                  measure={measure === "tokens" ? "total_tokens" : "cost_usd"}
                  height={260}
                />
              </Panel>
              <Panel
                title={m.costs.breakdown}
                aside={
                  <Segments
                    label={m.costs.groupBy}
                    value={by}
                    options={m.costs.by}
                    onChange={(chosen) => set({ by: chosen })}
                  />
                }
              >
                {grouped && <Breakdown page={grouped} by={by as Dimension} period={period} />}
              </Panel>
            </>
          ) : (
            <Panel>
              <Nothing page={page}>{m.costs.empty}</Nothing>
            </Panel>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Headline({ usage }: { usage: Usage }) {
  const { cache_read_tokens: cached, total_tokens: total, output_tokens: output } = usage;
  const prompt = total === null || output === null ? 0 : total - output;
  let unpricedNote = usage.unpriced_tokens ? m.costs.notInCost : m.costs.allPriced;
  if (usage.partly_priced_tokens) {
    unpricedNote = m.costs.partlyPriced(tokens(usage.partly_priced_tokens));
  }
  return (
    <Stats>
      <Stat label={m.costs.cost} note={isPartlyPriced(usage) ? m.costs.atLeast : m.costs.estimated}>
        <Cost usage={usage} />
      </Stat>
      <Stat label={m.costs.tokens} note={m.costs.reasoning(tokens(usage.reasoning_tokens))}>
        <Tokens value={total} />
      </Stat>
      <Stat label={m.costs.calls}>{count(usage.api_calls)}</Stat>
      <Stat label={m.costs.hitRate} note={m.costs.hitRateNote}>
        {percent(prompt && cached !== null ? cached / prompt : null)}
      </Stat>
      <Stat label={m.costs.unpricedTokens} note={unpricedNote}>
        <Tokens value={usage.unpriced_tokens} />
      </Stat>
    </Stats>
  );
}

function Breakdown(props: { page: Schemas["CostPage"]; by: Dimension; period: Query }) {
  const { page, by, period } = props;
  const href = useHref();
  const sessionFilter = (key: string): Query | undefined => {
    if (key === "unknown" || by === "provider" || by === "task") return undefined;
    return by === "day" ? { since: key, until: key } : { ...period, [by]: key };
  };
  const name = ({ key }: Row) => {
    const filter = key && sessionFilter(key);
    if (!filter) return key ?? m.costs.total;
    return (
      <Link className="name" href={href("/conversations", { ...filter, sort: "cost_usd" })}>
        {key}
      </Link>
    );
  };
  const share = ({ key, cost_usd }: Row) =>
    key && cost_usd ? <Meter share={cost_usd / (page.overall.cost_usd ?? cost_usd)} /> : null;
  const columns: Column<Row>[] = [
    { id: "key", label: m.costs.by[by], main: true, cell: name, sort: (row) => row.key },
    { id: "share", label: m.costs.share, minor: true, cell: share },
    ...usageColumns,
  ];
  return (
    <Table<Row>
      rows={page.items}
      columns={columns}
      rowKey={({ key }) => `${key}`}
      sortedBy={by === "day" ? "key" : "cost_usd"}
      total={{ ...page.overall, key: null }}
    />
  );
}
