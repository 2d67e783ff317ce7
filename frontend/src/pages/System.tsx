import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useApi } from "../api/useApi";
import { Badge, ProfileTag } from "../components/Badge";
import { Ago, Facts } from "../components/figures";
import { Loaded } from "../components/Loaded";
import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { type Column, Table } from "../components/Table";
import { count } from "../format";
import { m } from "../messages";
import { useProfile } from "../url";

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
        <code className="sub">{sources.join("  ")}</code>
        {problems.map(({ source, message }) => (
          <span key={source + message} className="sub trouble">
            {m.attention.source(source, message)}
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

export function System() {
  const profile = useProfile();
  const request = api.status();
  const answer = useApi(request);
  return (
    <Page title={m.system.title} lead={m.system.lead} requests={[request]}>
      <Loaded answer={answer}>
        {(status) => (
          <>
            <Panel title={m.system.dashboard}>
              <Facts
                facts={{
                  [m.system.home]: <code>{status.home}</code>,
                  [m.system.profiles]: status.profiles.join(", ") || m.none,
                  [m.system.timezone]: status.timezone,
                  [m.system.stateDir]: <code>{status.state_dir}</code>,
                  [m.system.watching]: m.system.modes[status.watching],
                  [m.system.sampler]: status.sampler.running ? (
                    m.system.sampling
                  ) : (
                    <span className="trouble">
                      {m.processes.samplerStopped}: {status.sampler.error}
                    </span>
                  ),
                  [m.system.version]: status.version,
                }}
              />
            </Panel>
            <Panel title={m.system.collectors}>
              <Table
                rows={status.collectors.filter(
                  (c) => !profile || (c.profile ?? profile) === profile,
                )}
                columns={columns}
                rowKey={(collector) => `${collector.profile}/${collector.topic}`}
              />
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function State({ collector: { read_at, problems } }: { collector: Collector }) {
  if (problems.length) return <Badge tone="warning">{m.system.problems(problems.length)}</Badge>;
  return read_at ? <Badge tone="good">{m.system.ok}</Badge> : <Badge>{m.system.idle}</Badge>;
}
