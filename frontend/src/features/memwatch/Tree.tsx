import type { CSSProperties } from "react";
import { Link } from "wouter";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago, Unknown } from "../../components/figures";
import { Empty, Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count, megabytes } from "../../format";
import { itemPath, useHref, useParams } from "../../url";
import { memwatchApi } from "./api";
import { foldCopies, type Running } from "./copies";
import { m } from "./messages";
import { traceName } from "./traceParts";

const { tree } = m.processes;
const REST_MS = 900;

function figure(id: string, label: string, cell: Column<Running>["cell"]): Column<Running> {
  return { id, label, cell, numeric: true, minor: id !== "sum" };
}

// The columns cannot be sorted, because the order of the rows shows the tree.
const columns: Column<Running>[] = [
  { id: "process", label: m.processes.process, main: true, cell: (row) => <Name row={row} /> },
  figure("since", tree.started, (row) => <Ago time={row.started_at} />),
  figure("own", tree.own, (row) => megabytes(row.own.rss_kb)),
  figure("sum", tree.sum, (row) => <b>{megabytes(row.tree.rss_kb)}</b>),
  figure("cpu", tree.cpu, ({ tree: { cpu_percent: percent } }) =>
    percent === null ? <Unknown /> : tree.percent(percent),
  ),
  figure("threads", tree.threads, (row) => count(row.tree.threads)),
  figure("descriptors", tree.descriptors, (row) => count(row.tree.descriptors)),
];

export function Tree() {
  const [{ profile, copies }, set] = useParams();
  const page = useApi(memwatchApi.processes({ profile }), REST_MS).data;
  if (!page) return null;
  const { items, overall } = page;
  const summary = overall.processes > 0 && (
    <>
      <span className="muted">{tree.overall(overall.processes)}</span>
      <b className="headline">{megabytes(overall.rss_kb)}</b>
    </>
  );
  const note = (
    <>
      {overall.processes ? tree.note : tree.empty}
      {items.some((row) => row.repeated) && (
        <button type="button" onClick={() => set({ copies: copies ? null : true })}>
          {copies ? tree.collapse : tree.expand}
        </button>
      )}
    </>
  );
  return (
    <Panel title={tree.title} aside={summary} note={items.length > 0 && note}>
      {items.length ? (
        <Table
          rows={copies ? items : foldCopies(items)}
          columns={columns}
          rowKey={({ pid }) => `${pid}`}
        />
      ) : (
        <Empty>{tree.empty}</Empty>
      )}
    </Panel>
  );
}

function Name({ row }: { row: Running }) {
  const href = useHref();
  const isFolded = row.own.processes > 1;
  return (
    <span
      className="line tree-row"
      data-root={row.depth ? undefined : true}
      style={{ "--depth": row.depth } as CSSProperties}
    >
      {row.trace_id && !isFolded ? (
        <Link
          className="name"
          href={href(itemPath("processes", row.trace_id), { of: row.profile })}
        >
          {traceName(row)}
        </Link>
      ) : (
        <span className="name">{traceName(row)}</span>
      )}
      <span className="muted">
        {isFolded ? tree.copies(row.tree.processes) : m.processes.pid(row.pid)}
      </span>
      {!row.depth && <ProfileTag profile={row.profile} />}
      {row.repeated && (
        <Badge tone="warning" title={tree.repeatedNote}>
          {tree.repeated(row.copies)}
        </Badge>
      )}
      {row.orphaned && (
        <Badge tone="warning" title={tree.orphanedNote}>
          {tree.orphaned}
        </Badge>
      )}
    </span>
  );
}
