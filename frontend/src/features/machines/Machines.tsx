import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { atLeast, dotted, listed, shortened } from "../../format";
import { useHref } from "../../url";
import { machinesApi } from "./api";
import { m } from "./messages";
import "./machines.css";

type Machine = Schemas["Machine"];

const SUM_REST_MS = 1000;
const SEVERITIES = ["critical", "warning", "info"] as const;

export function Machines() {
  const [page, href] = [useApi(machinesApi.shown({}), SUM_REST_MS).data, useHref()];
  if (!page) return null;
  const isMore = page.partial || page.leaves_out_unpriced;
  const missing = listed(page.missing_machines) || m.machines.thisMachine;
  const countsLastSeen = page.items.some((each) => each.last_seen_month_usd !== null);
  return (
    <Panel
      title={m.machines.title}
      aside={
        <>
          {page.partial && <Badge tone="warning">{m.machines.partial}</Badge>}
          <span className="muted">
            {atLeast(page.month_usd, isMore)} {m.machines.thisMonth}
          </span>
          <b className="headline">{atLeast(page.today_usd, isMore)}</b>
          <span className="muted">{m.machines.together}</span>
        </>
      }
      note={
        page.partial &&
        `${m.machines.lacks(missing)} ${countsLastSeen ? m.machines.lastSeenCounts : ""}`
      }
    >
      <ul className="rows machines">
        <li className="spread">
          <span className="name">{m.machines.thisMachine}</span>
          <Link href={href("/costs")}>
            <Spend today={page.own_today_usd} month={page.own_month_usd} isMore={false} />
          </Link>
        </li>
        {page.items.map((machine) => (
          <MachineRow key={machine.name} machine={machine} />
        ))}
      </ul>
    </Panel>
  );
}

function MachineRow({ machine }: { machine: Machine }) {
  const { name, url, running, running_turns: turns } = machine;
  const isCounted = !machine.is_this_machine && !machine.same_as;
  const notShown = (running ?? 0) - turns.length;
  return (
    <li>
      <div className="spread">
        <span className="line">
          <a className="name" href={`${url}/`} title={url}>
            {name}
          </a>
          <State machine={machine} />
        </span>
        {isCounted && (
          <a href={`${url}/costs`}>
            <Spend
              today={machine.today_usd ?? machine.last_seen_today_usd}
              month={machine.month_usd ?? machine.last_seen_month_usd}
              isMore={machine.partial || machine.leaves_out_unpriced}
            />
          </a>
        )}
      </div>
      {turns.map((turn) => (
        <RunningTurn key={turn.url} turn={turn} />
      ))}
      {notShown > 0 && <div className="line muted">{m.andMore(notShown)}</div>}
    </li>
  );
}

function State({ machine }: { machine: Machine }) {
  const { findings, same_as, answered_at } = machine;
  if (machine.is_this_machine) return <span className="muted">{m.machines.isThisMachine}</span>;
  if (same_as) return <span className="muted">{m.machines.sameAs(same_as)}</span>;
  if (machine.reachable === null) return <Badge>{m.machines.asking}</Badge>;
  if (!findings) {
    return (
      <>
        <Badge tone="warning">{m.machines.unreachable}</Badge>
        {answered_at && (
          <span className="muted">
            {m.machines.lastAnswered} <Ago time={answered_at} />
          </span>
        )}
      </>
    );
  }
  const open = SEVERITIES.filter((severity) => findings[severity]);
  if (open.length) {
    return open.map((severity) => (
      <Badge key={severity} tone={severity === "info" ? "plain" : severity}>
        {m.machines.counts[severity](findings[severity])}
      </Badge>
    ));
  }
  if (machine.unchecked.length) return <Badge>{m.machines.noFindings}</Badge>;
  return <Badge tone="good">{m.machines.allClear}</Badge>;
}

function RunningTurn({ turn }: { turn: Schemas["MachineTurn"] }) {
  const { state, profile, started_at } = turn;
  return (
    <div className="line">
      <i className="dot" />
      <a href={turn.url}>{shortened(turn.title || m.machines.untitled)}</a>
      {state !== "running" && (
        <Badge tone={state === "stalled" ? "critical" : "warning"}>
          {m.machines.states[state]}
        </Badge>
      )}
      {turn.tool && <code className="branch">{shortened(turn.tool)}</code>}
      <span className="muted">
        {shortened(dotted([profile !== "default" && profile, turn.source]))}
      </span>
      {started_at && (
        <span className="muted">
          {m.machines.began} <Ago time={started_at} />
        </span>
      )}
    </div>
  );
}

function Spend(props: { today: number | null; month: number | null; isMore: boolean }) {
  return (
    <span className="line apart">
      <span className="muted">
        {atLeast(props.month, props.isMore)} {m.machines.thisMonth}
      </span>
      <span>
        {atLeast(props.today, props.isMore)} <span className="muted">{m.machines.today}</span>
      </span>
    </span>
  );
}
