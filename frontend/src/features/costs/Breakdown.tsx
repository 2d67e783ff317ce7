import { Link } from "wouter";
import type { Schemas, Usage } from "../../api/types";
import { Badge, ProfileTag } from "../../components/Badge";
import { Cost, Meter, Tokens } from "../../components/figures";
import { type Column, Table } from "../../components/Table";
import { cost, day, percent, tokens } from "../../format";
import { itemPath, useHref } from "../../url";
import { type Dimension, drill, nameOf, useCostsHref, useFilters } from "./drill";
import { m } from "./messages";
import { usageColumns } from "./usageColumns";

type CostRow = Schemas["CostRow"];
/** A line is a row of the answer, or a sum of rows under a caption. */
type Row = CostRow | (Usage & { caption: string });

const OWNED: Dimension[] = ["conversation", "cron_job", "project"];

export function hitRate(usage: Usage): number | null {
  const { cache_read_tokens: cached, total_tokens: total, output_tokens: output } = usage;
  const prompt = total === null || output === null ? 0 : total - output;
  return prompt && cached !== null ? cached / prompt : null;
}

export function Breakdown({ page, by }: { page: Schemas["CostPage"]; by: Dimension }) {
  const share = (row: Row) =>
    "key" in row && row.cost_usd ? (
      <Meter share={row.cost_usd / (page.overall.cost_usd ?? row.cost_usd)} />
    ) : null;
  const deletedAs = ({ key }: CostRow) =>
    by === "profile" ? page.deleted_profiles.find(({ profile }) => profile === key) : undefined;
  const columns: Column<Row>[] = [
    {
      id: "key",
      label: m.costs.by[by],
      main: true,
      cell: (row) =>
        "key" in row ? <Name row={row} by={by} deleted={deletedAs(row)} /> : row.caption,
      sort: (row) => ("key" in row ? nameOf(by, row) : null),
    },
    // Titles need the room.
    ...(by === "conversation"
      ? []
      : [{ id: "share", label: m.costs.share, minor: true, cell: share }]),
    {
      id: "hit_rate",
      label: m.costs.hitRateShort,
      numeric: true,
      minor: true,
      cell: (row) => percent(hitRate(row)),
      sort: hitRate,
    },
    ...usageColumns,
  ];
  const lastUnlessWhole = (column: Column<Row>): Column<Row> => {
    const { sort } = column;
    if (typeof sort !== "function") return column;
    return { ...column, sort: (row) => ("key" in row ? sort(row) : null) };
  };
  const caption = m.costs.others(page.total - page.items.length);
  return (
    <Table<Row>
      rows={page.other_pages ? [...page.items, { ...page.other_pages, caption }] : page.items}
      columns={columns.map(lastUnlessWhole)}
      rowKey={(row) => ("key" in row ? `row ${row.key}` : "others")}
      sortedBy={by === "day" || by === "hour" ? "key" : "cost_usd"}
      total={{ ...page.overall, caption: m.costs.total }}
    />
  );
}

const costliestColumns: Column<CostRow>[] = [
  {
    id: "costliest",
    label: m.costs.by.conversation,
    main: true,
    cell: (row) => <Name row={row} by="conversation" />,
  },
  {
    id: "costliest_tokens",
    label: m.usage.tokens,
    numeric: true,
    cell: (row) => <Tokens value={row.total_tokens} />,
  },
  { id: "costliest_usd", label: m.usage.cost, numeric: true, cell: (row) => <Cost usage={row} /> },
];

export function Costliest({ rows }: { rows: CostRow[] }) {
  return <Table rows={rows} columns={costliestColumns} rowKey={({ key }) => key} />;
}

interface NameProps {
  row: CostRow;
  by: Dimension;
  deleted?: Schemas["DeletedProfile"];
}

function Name({ row, by, deleted }: NameProps) {
  const [href, costsHref] = [useHref(), useCostsHref()];
  const narrowed = drill(by, row.key, useFilters());
  const { session_id, subagents } = row;
  // A removed conversation has no session, and its page shows what is left of it.
  const id = session_id ?? (by === "conversation" && row.key !== "unknown" ? row.key : null);
  const name = deleted?.name ?? nameOf(by, row);
  return (
    <>
      <span className="line">
        {narrowed ? (
          <Link className="name" href={costsHref(narrowed)}>
            {name}
          </Link>
        ) : (
          name
        )}
        {deleted && <Badge>{m.costs.deleted(day(deleted.removed_at))}</Badge>}
        {OWNED.includes(by) && <ProfileTag profile={row.profile} />}
        {id && (
          <Link className="open" href={href(itemPath("conversations", id), { of: row.profile })}>
            {m.costs.open}
          </Link>
        )}
        {by === "conversation" && !session_id && <Badge>{m.costs.removed}</Badge>}
      </span>
      {subagents && (
        <span className="sub">
          {m.costs.withSubagents(cost(subagents), tokens(subagents.total_tokens))}
        </span>
      )}
    </>
  );
}
