import type { Schemas } from "../../api/types";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count } from "../../format";
import { useProfile } from "../../url";
import { m } from "./messages";

type Collector = Schemas["CollectorStatus"];

const columns: Column<Collector>[] = [
  {
    id: "topic",
    label: m.system.topic,
    main: true,
    sort: (collector) => collector.topic,
    cell: ({ topic, profile, sources, problems }) => (
      <>
        <span className="name">{topic}</span> <ProfileTag profile={profile} />
        <code className="sub">
          {sources
            .map((source) => (profile ? source.replace(`profiles/${profile}/`, "") : source))
            .join("  ")}
        </code>
        {problems.map(({ source, message }) => (
          <span key={source + message} className="sub trouble">
            {source}: {message}
          </span>
        ))}
      </>
    ),
  },
  { id: "status", label: m.status, cell: (collector) => <State collector={collector} /> },
  {
    id: "read_at",
    label: m.system.lastRead,
    numeric: true,
    minor: true,
    cell: ({ read_at }) => read_at && <Ago time={read_at} />,
    sort: (collector) => collector.read_at,
  },
  {
    id: "read_ms",
    label: m.system.took,
    numeric: true,
    minor: true,
    cell: ({ read_ms }) => read_ms !== null && `${count(read_ms)} ms`,
    sort: (collector) => collector.read_ms,
  },
];

export function Collectors({ collectors }: { collectors: Collector[] }) {
  const profile = useProfile();
  return (
    <Panel title={m.system.collectors}>
      <Table
        rows={collectors.filter((c) => !profile || (c.profile ?? profile) === profile)}
        columns={columns}
        rowKey={(collector) => `${collectors.indexOf(collector)}`}
      />
    </Panel>
  );
}

function State({ collector: { read_at, problems } }: { collector: Collector }) {
  if (problems.length) return <Badge tone="warning">{m.system.problems(problems.length)}</Badge>;
  return read_at ? <Badge tone="good">{m.system.ok}</Badge> : <Badge>{m.system.idle}</Badge>;
}
