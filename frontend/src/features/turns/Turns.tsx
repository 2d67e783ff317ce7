import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Segments } from "../../components/controls";
import { Ago } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { TabbedPage } from "../../components/TabbedPage";
import { type Column, Table } from "../../components/Table";
import { dotted, listed } from "../../format";
import { useParams, usePeriod } from "../../url";
import { LIVE_STATES, type Turn, turnsApi } from "./api";
import { m } from "./messages";
import { PluginNote } from "./PluginNote";
import { Duration, StateBadge, TimeSplit, TurnCost, useTurnHref } from "./turnParts";

const PAGE_SIZE = 50;

function Prompt({ turn }: { turn: Turn }) {
  const { prompt, title, source, asked_by, reason } = turn;
  return (
    <>
      <span className="line">
        <Link className="name clamp anywhere" href={useTurnHref()(turn)}>
          {prompt || m.turns.noPrompt}
        </Link>
        <StateBadge turn={turn} />
        {turn.parent_id && <Badge>{m.turns.kinds.subagent}</Badge>}
        <ProfileTag profile={turn.profile} />
      </span>
      <span className="sub anywhere">{dotted([title !== prompt && title, source, asked_by])}</span>
      {reason && <code className="sub anywhere">{reason}</code>}
    </>
  );
}

const columns: Column<Turn>[] = [
  { id: "prompt", label: m.turns.prompt, main: true, cell: (turn) => <Prompt turn={turn} /> },
  { id: "split", label: m.turns.split, minor: true, cell: (turn) => <TimeSplit turn={turn} /> },
  {
    id: "duration_s",
    label: m.turns.duration,
    numeric: true,
    sort: "server",
    cell: (turn) => <Duration turn={turn} />,
  },
  {
    id: "cost_usd",
    label: m.usage.cost,
    numeric: true,
    sort: "server",
    cell: (turn) => <TurnCost turn={turn} />,
  },
  {
    id: "started_at",
    label: m.turns.started,
    numeric: true,
    minor: true,
    sort: "server",
    cell: (turn) => <Ago time={turn.started_at} />,
  },
];

export function Turns() {
  const [{ profile, conversation, state, sort, order, cursor }, set] = useParams();
  const period = usePeriod();
  const request = turnsApi.list({
    profile,
    conversation,
    state: state === "live" ? LIVE_STATES : state,
    ...period,
    sort,
    order,
    cursor,
    limit: PAGE_SIZE,
  });
  const isFiltered = Boolean(state || conversation || period.since || period.until);
  return (
    <TabbedPage lead={m.turns.lead} requests={[request]}>
      <div className="filters">
        <Segments
          label={m.turns.order}
          value={order === "asc" ? undefined : (sort ?? "started_at")}
          options={m.turns.orders}
          onChange={(chosen) => set({ sort: chosen === "started_at" ? null : chosen, order: null })}
        />
        <Segments
          label={m.status}
          all={m.all}
          value={state}
          options={m.turns.stateFilters}
          onChange={(chosen) => set({ state: chosen })}
        />
        {conversation && (
          <button type="button" title={m.removeFilter} onClick={() => set({ conversation: null })}>
            {m.oneConversation} ×
          </button>
        )}
      </div>
      <Loaded answer={useApi(request)}>
        {(page) => (
          <>
            <Sources sources={page.sources} />
            {page.total ? (
              <Panel note={<Pager total={m.turns.total(page.total)} next={page.next} />}>
                <Table
                  rows={page.items}
                  columns={columns}
                  rowKey={({ id }) => id}
                  sortedBy="started_at"
                />
              </Panel>
            ) : (
              <Panel>
                <Nothing page={page} filtered={isFiltered}>
                  {m.turns.empty}
                </Nothing>
              </Panel>
            )}
          </>
        )}
      </Loaded>
    </TabbedPage>
  );
}

/** Says what the times rest on, where that is less than it could be. */
function Sources({ sources }: { sources: Schemas["TimingSource"][] }) {
  const without = sources.filter(({ has_plugin }) => !has_plugin).map(({ profile }) => profile);
  const skipped = sources.reduce((sum, { skipped_lines }) => sum + skipped_lines, 0);
  const { absent, absentIn, adds } = m.turns.plugin;
  const where = without.length < sources.length ? absentIn(listed(without)) : absent;
  return (
    <>
      {without.length > 0 && (
        <p className="sub">
          <PluginNote>{`${adds} ${where}`}</PluginNote>
        </p>
      )}
      {skipped > 0 && <p className="sub">{m.turns.skipped(skipped)}</p>}
    </>
  );
}
