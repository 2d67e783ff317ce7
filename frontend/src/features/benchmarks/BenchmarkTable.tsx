import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Ago, Unknown } from "../../components/figures";
import { type Column, Table } from "../../components/Table";
import { count, megabytes } from "../../format";
import { useHref } from "../../url";
import { m } from "./messages";

export type Run = Schemas["Benchmark"];
const words = m.benchmarks;

/** Picks the latest run of each scenario. The runs must come newest first. */
export function latestOfEach(runs: Run[]): Run[] {
  const latest = new Map(runs.toReversed().map((run) => [run.scenario, run]));
  return [...latest.values()].sort((a, b) => a.scenario.localeCompare(b.scenario));
}

export function commitOf({ commit, dirty }: Run): string | undefined {
  const short = commit?.slice(0, 8);
  return short && dirty ? words.dirty(short) : short;
}

function note(run: Run): string | null {
  if (run.error || run.delta !== null) return run.error;
  const differences = run.differences.map(({ field, previous, current }) =>
    words.differs(words.conditions[field], previous ?? m.unknown, current ?? m.unknown),
  );
  return differences.join(" ") || words.first;
}

function figure(id: keyof Run, label: string, format: (value: number) => string): Column<Run> {
  const sort = (run: Run) => run[id] as number | null;
  const cell = (run: Run) => (run[id] === null ? <Unknown /> : format(run[id] as number));
  return { id, label, cell, sort, numeric: true, minor: id !== "max_rss_mb" };
}

const columns: Column<Run>[] = [
  {
    id: "ran",
    label: words.ran,
    numeric: true,
    minor: true,
    cell: (run) => <Ago time={run.generated_at} />,
    sort: (run) => run.id,
  },
  { id: "commit", label: words.commit, minor: true, cell: (run) => commitOf(run) ?? <Unknown /> },
  {
    id: "metric",
    label: words.metric,
    minor: true,
    cell: ({ metric }) => metric && `${metric.name} ${count(metric.value)}`,
  },
  figure("iterations", words.iterations, count),
  figure("elapsed_ms", words.elapsed, words.milliseconds),
  figure("max_rss_mb", words.peak, (mb) => megabytes(mb * 1024)),
  {
    id: "delta",
    label: words.delta,
    numeric: true,
    cell: ({ delta }) => (delta === null ? <Unknown text={m.none} /> : words.change(delta)),
    sort: (run) => run.delta,
  },
];

/** The runs of one scenario, newest first, are `numbered` as in its charts. */
export function BenchmarkTable({ runs, numbered }: { runs: Run[]; numbered?: boolean }) {
  const number = (run: Run) => runs.length - runs.indexOf(run);
  const name: Column<Run> = {
    id: "scenario",
    label: numbered ? words.runHeading : words.scenario,
    main: true,
    cell: (run) => <Name run={run} number={numbered ? number(run) : undefined} />,
    sort: (run) => (numbered ? run.id : run.scenario),
  };
  return <Table rows={runs} columns={[name, ...columns]} rowKey={({ id }) => `${id}`} />;
}

function Name({ run, number }: { run: Run; number?: number }) {
  const href = useHref()("/processes", { view: "benchmarks", scenario: run.scenario });
  const conditions = [run.command, run.runtime, run.machine, run.platform].filter(Boolean);
  return (
    <>
      <span className="line">
        <Link className="name" href={href} title={conditions.join("\n")}>
          {number ?? run.scenario}
        </Link>
        {run.investigate && <Badge tone="warning">{words.investigate}</Badge>}
        {run.status !== "ok" && <Badge tone="critical">{words.statuses[run.status]}</Badge>}
      </span>
      <span className="sub anywhere">{note(run)}</span>
    </>
  );
}
