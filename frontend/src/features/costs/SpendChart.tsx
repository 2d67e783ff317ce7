import { useMemo, useState } from "react";
import uPlot from "uplot";
import { useLocation } from "wouter";
import type { Schemas, Usage } from "../../api/types";
import { Legend, seriesColour } from "../../charts/Legend";
import { type ChartMark, drawMarks } from "../../charts/marks";
import { axis, cssColour, Plot } from "../../charts/Plot";
import { cost, DAY_MS, day, dollars, dotted, tokens } from "../../format";
import { useHref } from "../../url";
import { eventsOn, useDayMarks } from "./dayMarks";
import { layerColours } from "./layerColours";
import { m } from "./messages";
import type { Measure } from "./stackDays";
import { stackDays } from "./stackDays";

interface Props {
  /** Each row is a day, and its parts become the layers of the bar. */
  rows: Schemas["CostRow"][];
  /** This is what the parts are, such as models. */
  split?: string;
  first: string;
  last: string;
  measure: Measure;
  height: number;
  name?: (part: Schemas["CostPart"]) => string;
  /** This says where a click on a day leads. */
  dayHref?: (day: string) => string;
}

export function SpendChart(props: Props) {
  // The marks are made out here, so that hovering does not make them again.
  return <Bars {...props} marks={useDayMarks(props.first, props.last)} />;
}

function Bars({
  marks,
  rows,
  split = "model",
  first,
  last,
  measure,
  height,
  name,
  dayHref,
}: Props & { marks: ChartMark[] }) {
  const [hovered, setHovered] = useState<number | null>(null);
  const [, navigate] = useLocation();
  const href = useHref();
  const { days, layers } = useMemo(() => stackDays(rows, first, last), [rows, first, last]);
  const colours = layerColours(
    split,
    layers.map(({ key }) => key),
  );
  // The chart is rebuilt only when the colours themselves change.
  const palette = colours.join("");
  const options = useMemo(
    () => chartOptions([...palette].map(Number), measure),
    [palette, measure],
  );
  const data = useMemo(() => {
    // Each bar reaches the top of its layer, and the lower layers are drawn over it.
    const tops = layers.map((_, layer) =>
      days.map((_, index) =>
        layers
          .slice(0, layer + 1)
          .reduce((sum, { usage }) => sum + (usage[index]?.[measure] ?? 0), 0),
      ),
    );
    return [days.map((date) => Date.parse(date) / DAY_MS), ...tops.reverse()] as uPlot.AlignedData;
  }, [days, layers, measure]);
  const overlay = useMemo(() => (chart: uPlot) => drawMarks(chart, marks), [marks]);
  const describe = (usage: Usage | undefined) => {
    if (!usage) return m.none;
    return measure === "cost_usd" ? cost(usage) : tokens(usage.total_tokens);
  };
  const date = hovered === null ? undefined : days[hovered];
  const parts = new Map(rows.flatMap((row) => row.parts ?? []).map((part) => [part.key, part]));
  const label = (key: string) => {
    const part = parts.get(key);
    return (part && name?.(part)) ?? key;
  };
  const open = (date = "") =>
    navigate(dayHref?.(date) ?? href("/costs", { since: date, until: date }));
  const items = layers.map(({ key, usage, total }, index) => ({
    colour: colours[index],
    key: key ?? "",
    label: key === null ? m.costs.other : label(key),
    value: describe(hovered === null ? total : usage[hovered]),
  }));
  return (
    <div className="chart clickable">
      <Plot
        label={m.costs.perDay}
        height={height}
        options={options}
        data={data}
        overlay={overlay}
        onHover={setHovered}
        onClick={(index) => open(days[index])}
      />
      <Legend
        items={items}
        heading={
          date &&
          dotted([
            `${day(date)}: ${describe(rows.find(({ key }) => key === date))}`,
            eventsOn(date, marks),
          ])
        }
      />
    </div>
  );
}

function chartOptions(colours: number[], measure: Measure) {
  const bars = uPlot.paths.bars?.({ size: [0.72, 44] });
  const layer = (colour: number): uPlot.Series => ({
    paths: bars,
    fill: cssColour(seriesColour(colour)),
    width: 0,
    points: { show: false },
  });
  const format = measure === "cost_usd" ? dollars : tokens;
  return {
    padding: [10, 16, 0, 0],
    scales: {
      // uPlot widens the bounds of a single day by itself, so they are taken from the data.
      x: {
        time: false,
        range: ({ data: [days] }) => [(days[0] ?? 0) - 0.5, (days[days.length - 1] ?? 0) + 0.5],
      },
      y: { range: (_, __, max) => [0, max ? max * 1.08 : 1] },
    },
    series: [{}, ...colours.map(layer).reverse()],
    axes: [
      axis({
        size: 26,
        space: 56,
        grid: { show: false },
        incrs: [1, 2, 3, 7, 14, 30, 90, 365],
        values: (_, ticks) => ticks.map((tick) => day(new Date(tick * DAY_MS).toISOString())),
      }),
      axis({ size: 62, space: 30, values: (_, ticks) => ticks.map((tick) => format(tick)) }),
    ],
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
  } satisfies Omit<uPlot.Options, "width" | "height">;
}
