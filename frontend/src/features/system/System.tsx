import { statusRequest } from "../../api/status";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Ago, Facts, Unknown } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Panel } from "../../components/Panel";
import { count, duration, megabytes, nameIn, size } from "../../format";
import { useParams } from "../../url";
import { historyApi } from "../history";
import { systemApi } from "./api";
import { m } from "./messages";
import "./system.css";
import { ToolUse } from "../history";
import { Collectors } from "./Collectors";
import { Profile } from "./Profile";

export function System() {
  const [{ profile, days }] = useParams();
  const requests = {
    system: systemApi.profiles({ profile }),
    tools: historyApi.tools({ profile, days }),
    status: statusRequest,
  };
  const system = useApi(requests.system);
  const status = useApi(requests.status);
  return (
    <Page title={m.system.title} lead={m.system.lead} requests={Object.values(requests)}>
      <Loaded answer={system}>
        {(page) => (
          <div className="columns">
            {page.items.map((each) => (
              <Profile key={each.profile} system={each} isOneOfMany={page.total > 1} />
            ))}
            {page.total > 0 && <Boards page={page} />}
            {status.data && <Dashboard status={status.data} cost={page.dashboard} />}
          </div>
        )}
      </Loaded>
      {status.data?.home_exists && <ToolUse request={requests.tools} />}
      {status.data && <Collectors collectors={status.data.collectors} />}
    </Page>
  );
}

function Boards({ page: { boards, problems } }: { page: Schemas["SystemPage"] }) {
  const own = problems.filter(({ source }) => source.startsWith("kanban"));
  return (
    <Panel title={m.system.kanban}>
      {boards.length ? (
        <ul className="rows">
          {boards.map(({ name, tasks }) => (
            <li key={name} className="spread">
              <span className="name">{name}</span>
              <span className="line apart">
                {Object.entries(tasks).map(([status, number]) => (
                  <span key={status} className={status === "blocked" ? "trouble" : undefined}>
                    <b>{count(number)}</b> {nameIn(m.system.taskStatuses, status)}
                  </span>
                ))}
                {!Object.keys(tasks).length && <Unknown text={m.system.noTasks} />}
              </span>
            </li>
          ))}
        </ul>
      ) : (
        <Nothing page={{ problems: own }}>{m.system.noBoard}</Nothing>
      )}
    </Panel>
  );
}

function Dashboard(props: { status: Schemas["Status"]; cost: Schemas["DashboardCost"] }) {
  const { status, cost } = props;
  return (
    <Panel title={m.system.dashboard}>
      <Facts
        facts={{
          [m.system.home]: <code>{status.home}</code>,
          [m.system.timezone]: status.timezone,
          [m.system.stateDir]: (
            <>
              <code>{status.state_dir}</code>
              <span className="sub">{m.system.store(size(cost.store_bytes))}</span>
            </>
          ),
          [m.system.watching]: m.system.modes[status.watching],
          [m.system.sampler]: status.sampler.running ? (
            m.system.sampling
          ) : (
            <span className="trouble">
              {m.shell.samplerStopped}: {status.sampler.error}
            </span>
          ),
          [m.system.memory]: (
            <>
              {megabytes(cost.rss_kb)}{" "}
              <span className="muted">
                · {m.system.handles(count(cost.threads), count(cost.descriptors))}
              </span>
            </>
          ),
          [m.system.cpu]: m.system.cpuShare(
            cost.cpu_percent,
            duration(cost.cpu_window_s),
            duration(cost.cpu_s),
          ),
          [m.system.version]: (
            <>
              {status.version}{" "}
              <span className="muted">
                · {m.system.started} <Ago time={cost.started_at} />
              </span>
            </>
          ),
        }}
      />
    </Panel>
  );
}
