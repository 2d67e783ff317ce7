import { useMemo, useState } from "react";
import type uPlot from "uplot";
import { moment } from "../format";
import { m } from "../messages";
import { Legend, seriesColour } from "./Legend";
import { type ChartMark, drawMarks, marksNear } from "./marks";
import { axis, cssColour, Plot } from "./Plot";

export interface Unit {
  /** This many of the data's units make one unit of the axis. */
  size: number;
  /** The axis spans at least this much, so that a flat line does not look like a cliff. */
  leastSpan: number;
  tick: (value: number) => string;
  value: (value: number) => string;
}

/** A scale describes an x axis that is not the time of day. */
export interface Scale {
  steps: number[];
  tick: (value: number) => string;
}

interface Props {
  label: string;
  height: number;
  lines: { key: string; label: string; href?: string }[];
  /** The first column holds times in Unix seconds, and each line has a column after it. */
  data: uPlot.AlignedData;
  unit: Unit;
  onZoom?: (window: [number, number] | null) => void;
  marks?: ChartMark[];
  scale?: Scale;
  /** This words the hover label for a place on the x axis. */
  describe?: (x: number) => string;
  dots?: boolean;
}

const DAY_S = 86_400;
// Live lines are not all sampled in the same second.
const ENDED_AFTER_S = 4;
const dateTick = new Intl.DateTimeFormat(m.locale, { month: "short", day: "numeric" });
const minuteTick = new Intl.DateTimeFormat(m.locale, { timeStyle: "short", hourCycle: "h23" });
const secondTick = new Intl.DateTimeFormat(m.locale, { timeStyle: "medium", hourCycle: "h23" });

/** Midnight reads as its date, so that a chart of several days says which is which. */
const timeTicks: uPlot.Axis.DynamicValues = (_, ticks, __, ___, step) =>
  ticks.map((t) => {
    const time = new Date(t * 1000);
    const isMidnight = !(time.getHours() || time.getMinutes() || time.getSeconds());
    return (step >= DAY_S || isMidnight ? dateTick : step >= 60 ? minuteTick : secondTick).format(
      time,
    );
  });

export const COUNT_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];

export const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((step) => [step, step * 60]),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600),
  ...[1, 2, 7, 30, 365].map((days) => days * DAY_S),
].sort((a, b) => a - b);

const timeOfDay = (t: number) => moment(t * 1000);

export function TimeChart(props: Props) {
  const { label, height, lines, data, unit, onZoom, marks, scale, dots = false } = props;
  const [hovered, setHovered] = useState<number | null>(null);
  const lineCount = lines.length;
  const zooms = onZoom !== undefined;
  const options = useMemo(
    () => chartOptions(lineCount, unit, zooms, dots, scale),
    [lineCount, unit, zooms, dots, scale],
  );
  const overlay = useMemo(() => marks && ((chart: uPlot) => drawMarks(chart, marks)), [marks]);
  const [times, ...columns] = data as [number[], ...(number | null | undefined)[][]];
  const scaled = useMemo(
    () =>
      data.map((column, index) =>
        index ? Array.from(column, (value) => value && value / unit.size) : column,
      ) as uPlot.AlignedData,
    [data, unit],
  );
  const at = hovered !== null && hovered < times.length ? hovered : null;
  const items = lines.map((line, index) => {
    // A line with no sample at this very second shows its last one before.
    const column = columns[index] ?? [];
    const end = times[column.findLastIndex((v) => v !== undefined)] ?? Infinity;
    if (at !== null && (times[at] ?? 0) > end + ENDED_AFTER_S) return { ...line, value: m.ended };
    const value = column.findLast((v, i) => i <= (at ?? Infinity) && v !== undefined);
    return { ...line, value: value == null ? m.unknown : unit.value(value) };
  });
  const heading = (x: number) => {
    const near = marksNear(marks ?? [], x, (times.at(-1) ?? 0) - (times[0] ?? 0));
    return [(props.describe ?? scale?.tick ?? timeOfDay)(x), ...near].join(" · ");
  };
  return (
    <div className="chart">
      <Plot
        label={label}
        height={height}
        options={options}
        data={scaled}
        overlay={overlay}
        onHover={setHovered}
        onSelect={(from, to) => onZoom?.([Math.floor(from), Math.ceil(to)])}
        onDoubleClick={() => onZoom?.(null)}
      />
      <Legend items={items} heading={at === null ? undefined : heading(times[at] ?? 0)} />
    </div>
  );
}

function chartOptions(lineCount: number, unit: Unit, zooms: boolean, dots: boolean, scale?: Scale) {
  const range: uPlot.Range.Function = (_, min, max) => {
    const margin = Math.max((max - min) * 0.15, (unit.leastSpan - (max - min)) / 2);
    return [Math.max(0, min - margin), max + margin];
  };
  const line = (index: number): uPlot.Series => ({
    stroke: cssColour(seriesColour(index)),
    fill: index === 0 && (zooms || lineCount === 1) ? cssColour(seriesColour(0), "1a") : undefined,
    width: 1.5,
    points: { show: dots, size: 5, fill: cssColour(seriesColour(index)) },
  });
  return {
    padding: [10, 28, 0, 0],
    scales: { x: { time: !scale }, y: { range } },
    series: [{}, ...Array.from({ length: lineCount }, (_, index) => line(index))],
    axes: [
      axis({
        size: 26,
        space: 80,
        values: scale ? (_, ticks) => ticks.map(scale.tick) : timeTicks,
        incrs: scale?.steps ?? TIME_STEPS,
      }),
      axis({
        size: 68,
        space: (_, __, ___, ____, height) => Math.min(height / 5, 40),
        values: (_, ticks) => ticks.map(unit.tick),
      }),
    ],
    cursor: {
      y: false,
      drag: { x: zooms, y: false, setScale: false },
      ...(scale ? {} : { sync: { key: "time", scales: ["x", null] } }),
    },
  } satisfies Omit<uPlot.Options, "width" | "height">;
}
