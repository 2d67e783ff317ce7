import { Link } from "wouter";
import type { QueryOf } from "../../api/route";
import { useApi } from "../../api/useApi";
import { Select } from "../../components/controls";
import { Cost, Unknown } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { zonedMoment } from "../../format";
import { useParams } from "../../url";
import type { Run } from "./api";
import { cronApi } from "./api";
import { m } from "./messages";
import { RunBadge, useRunHref } from "./runParts";
import { runTime } from "./runVerdicts";

const PAGE_SIZE = 25;
// A failed delivery is not an outcome that the API filters by.
const { undelivered: _, ...OUTCOMES } = m.cron.outcomes;

const columns: Column<Run>[] = [
  { id: "outcome", label: m.cron.outcome, cell: (run) => <RunBadge run={run} /> },
  {
    id: "duration_s",
    label: m.cron.took,
    numeric: true,
    minor: true,
    cell: ({ duration_s, missed_count }) =>
      missed_count ? null : duration_s === null ? <Unknown /> : runTime(duration_s),
  },
  {
    id: "cost_usd",
    label: m.usage.cost,
    numeric: true,
    cell: (run) => (run.missed_count ? null : <Cost usage={run} />),
  },
];

export const runTableRequest = (query: QueryOf<"/api/cron/runs">) =>
  cronApi.runs({ ...query, limit: PAGE_SIZE });

export function RunTable(props: { job: string; profile: string; chosen: string | undefined }) {
  const { job, profile, chosen } = props;
  const [{ outcome, cursor }, set] = useParams();
  const href = useRunHref();
  const answer = useApi(runTableRequest({ job, profile, outcome, cursor }));
  const page = answer.data;
  const when: Column<Run> = {
    id: "at",
    label: m.cron.run,
    main: true,
    cell: (run) => (
      <>
        <Link
          className="name"
          href={href(run)}
          aria-current={run.id === chosen}
          onClick={() => window.scrollTo(0, 0)}
        >
          {zonedMoment(run.at)}
        </Link>
        <span className="sub clamp">{run.error ?? run.delivery_error ?? run.summary}</span>
      </>
    ),
  };
  return (
    <Panel
      title={m.cron.pastRuns}
      aside={
        <Select
          label={m.cron.outcome}
          all={m.cron.allOutcomes}
          value={outcome}
          options={OUTCOMES}
          onChange={(picked) => set({ outcome: picked })}
        />
      }
      note={
        (page?.next || cursor) && page && <Pager total={m.cron.rows(page.total)} next={page.next} />
      }
    >
      <Loaded answer={answer}>
        {(found) =>
          found.items.length ? (
            <Table rows={found.items} columns={[when, ...columns]} rowKey={(run) => run.id} />
          ) : (
            <Nothing page={found} filtered={Boolean(outcome)}>
              {m.cron.noRuns}
            </Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}
