import { useMemo } from "react";
import { useApi } from "../../api/useApi";
import { COUNT_STEPS, type Scale, TimeChart, type Unit } from "../../charts/TimeChart";
import { KILOBYTES } from "../../charts/units";
import { Facts } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { count, dotted, moment } from "../../format";
import { useHref, useParams } from "../../url";
import { benchmarksApi } from "./api";
import { BenchmarkTable, commitOf, latestOfEach, type Run } from "./BenchmarkTable";
import { m } from "./messages";

const words = m.benchmarks;

const MILLISECONDS: Unit = {
  size: 1,
  leastSpan: 10,
  tick: (ms) => words.wholeMilliseconds(count(ms)),
  value: words.milliseconds,
};
const PLAIN: Unit = { size: 1, leastSpan: 0.1, tick: count, value: count };
const MEASURES = {
  peak: { unit: KILOBYTES, of: (run: Run) => run.max_rss_mb && run.max_rss_mb * 1024 },
  elapsed: { unit: MILLISECONDS, of: (run: Run) => run.elapsed_ms },
  metric: {
    unit: PLAIN,
    of: (run: Run, latest?: Run) =>
      run.metric?.name === latest?.metric?.name ? (run.metric?.value ?? null) : null,
  },
};

export function Benchmarks() {
  const [{ scenario }] = useParams();
  const answer = useApi(benchmarksApi.list({}));
  return (
    <Loaded answer={answer}>
      {(page) => {
        const runs = page.items.filter((run) => !scenario || run.scenario === scenario);
        if (runs.length) return scenario ? <Scenario runs={runs} /> : <Overview runs={runs} />;
        return (
          <Panel>
            <Nothing page={page} filtered={page.items.length > 0}>
              {words.empty}
            </Nothing>
          </Panel>
        );
      }}
    </Loaded>
  );
}

function Overview({ runs }: { runs: Run[] }) {
  const href = useHref();
  const latest = latestOfEach(runs);
  return (
    <>
      <Panel title={words.latest} note={words.note}>
        <BenchmarkTable runs={latest} />
      </Panel>
      <div className="columns">
        {latest.map(({ scenario }) => (
          <Panel
            key={scenario}
            title={scenario}
            href={href("/processes", { view: "benchmarks", scenario })}
          >
            <History runs={runs.filter((run) => run.scenario === scenario)} measure="peak" />
          </Panel>
        ))}
      </div>
    </>
  );
}

function Scenario({ runs }: { runs: Run[] }) {
  const latest = runs[0] as Run;
  const facts = {
    [words.command]: <code className="anywhere">{latest.command}</code>,
    [words.runtime]: latest.runtime ?? m.unknown,
    [words.machine]: latest.machine,
    [words.platform]: latest.platform,
    [words.log]: <code className="anywhere">{latest.log}</code>,
  };
  return (
    <>
      <div className="columns">
        {(["peak", "elapsed"] as const).map((measure) => (
          <Panel key={measure} title={words[measure]}>
            <History runs={runs} measure={measure} />
          </Panel>
        ))}
        {latest.metric && (
          <Panel title={latest.metric.name}>
            <History runs={runs} measure="metric" />
          </Panel>
        )}
      </div>
      <Panel title={words.history(latest.scenario)} note={words.note}>
        <BenchmarkTable runs={runs} numbered />
      </Panel>
      <Panel title={words.last}>
        <Facts facts={facts} />
      </Panel>
    </>
  );
}

/** The line joins only runs that are comparable and that succeeded. */
function History({ runs, measure }: { runs: Run[]; measure: keyof typeof MEASURES }) {
  const { unit, of } = MEASURES[measure];
  const { data, marks } = useMemo(() => {
    const ordered = runs.toReversed();
    const points = ordered.flatMap((run, index): [number, number | null][] => {
      const point: [number, number | null] = [
        index + 1,
        run.status === "ok" ? of(run, runs[0]) : null,
      ];
      const follows = !index || run.previous_id === ordered[index - 1]?.id;
      return follows ? [point] : [[index + 0.5, null], point];
    });
    const marks = ordered.flatMap((run, index) => {
      const changed =
        run.differences[0] && words.changed(words.conditions[run.differences[0].field]);
      const success = run.investigate ? words.investigate : changed;
      const label = run.status === "ok" ? success : words.statuses[run.status];
      return label ? [{ x: index + 1, label }] : [];
    });
    return { data: [points.map(([x]) => x), points.map(([, y]) => y)], marks };
  }, [runs, of]);
  const scale = useMemo<Scale>(
    () => ({ steps: COUNT_STEPS, tick: (n) => (n >= 1 && n <= runs.length ? words.run(n) : "") }),
    [runs.length],
  );
  const describe = (x: number) => {
    const run = runs.at(-Math.floor(x));
    return dotted([moment(run?.generated_at), run && commitOf(run)]);
  };
  return (
    <TimeChart
      label={words[measure]}
      height={150}
      lines={[{ key: measure, label: words[measure] }]}
      data={data as [number[], (number | null)[]]}
      unit={unit}
      scale={scale}
      describe={describe}
      marks={marks}
      dots
    />
  );
}
