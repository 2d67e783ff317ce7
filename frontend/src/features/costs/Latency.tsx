import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count } from "../../format";
import { useCostsHref } from "./drill";
import { m } from "./messages";

type Row = Schemas["ModelLatency"];

const TIMES = [
  ["median_s", m.costs.latency.median],
  ["p95_s", m.costs.latency.p95],
  ["max_s", m.costs.latency.max],
] as const;

export function Latency({ page }: { page: Schemas["LatencyPage"] | undefined }) {
  const href = useCostsHref();
  const columns: Column<Row>[] = [
    {
      id: "timed_model",
      label: m.costs.by.model,
      main: true,
      cell: ({ model }) => (
        <Link className="name" href={href({ model, by: "conversation" })}>
          {model}
        </Link>
      ),
      sort: (row) => row.model,
    },
    {
      id: "timed_calls",
      label: m.costs.calls,
      numeric: true,
      minor: true,
      cell: (row) => count(row.api_calls),
      sort: (row) => row.api_calls,
    },
    ...TIMES.map(([id, label]) => ({
      id,
      label,
      numeric: true,
      cell: (row: Row) => m.costs.latency.seconds(row[id]),
      sort: (row: Row) => row[id],
    })),
  ];
  return (
    <Panel title={m.costs.latency.title}>
      {page &&
        (page.total ? (
          <Table rows={page.items} columns={columns} rowKey={({ model }) => model} />
        ) : (
          <Nothing page={page}>{m.costs.latency.empty}</Nothing>
        ))}
    </Panel>
  );
}
