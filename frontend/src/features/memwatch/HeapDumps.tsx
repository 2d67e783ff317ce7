import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { Ago, Unknown } from "../../components/figures";
import { Problems } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { size } from "../../format";
import { itemPath, useHref, useProfile } from "../../url";
import { memwatchApi } from "./api";
import { m } from "./messages";

type Dump = Schemas["HeapDump"];
const { dumps } = m.processes;

const columns: Column<Dump>[] = [
  {
    id: "file",
    label: dumps.file,
    main: true,
    cell: ({ path }) => <code className="anywhere">{path}</code>,
  },
  { id: "writer", label: m.processes.process, minor: true, cell: (dump) => <Writer dump={dump} /> },
  { id: "trigger", label: dumps.trigger, minor: true, cell: (dump) => dump.trigger ?? <Unknown /> },
  {
    id: "written",
    label: dumps.written,
    numeric: true,
    cell: (dump) => <Ago time={dump.written_at} />,
    sort: (dump) => dump.written_at,
  },
  {
    id: "size",
    label: dumps.size,
    numeric: true,
    cell: (dump) => size(dump.size_bytes),
    sort: (dump) => dump.size_bytes,
  },
];

/** Lists all heap dumps, or those of one trace. It draws nothing if there are none. */
export function HeapDumps({ traceId }: { traceId?: string }) {
  const page = useApi(memwatchApi.heapDumps({ profile: useProfile() }), SLOW_REST_MS).data;
  const rows = page?.items.filter((dump) => !traceId || dump.trace_id === traceId) ?? [];
  const problems = page?.problems.filter(({ kind }) => kind !== "missing") ?? [];
  if (!rows.length && !problems.length) return null;
  return (
    <Panel title={dumps.title} note={dumps.note}>
      <Problems problems={problems} />
      <Table rows={rows} columns={columns} rowKey={({ path }) => path} />
    </Panel>
  );
}

function Writer({ dump: { pid, trace_id, profile } }: { dump: Dump }) {
  const href = useHref();
  if (pid === null) return <Unknown />;
  const name = m.processes.pid(pid);
  if (!trace_id) return name;
  return <Link href={href(itemPath("processes", trace_id), { of: profile })}>{name}</Link>;
}
