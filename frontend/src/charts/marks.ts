import type uPlot from "uplot";
import { cssColour } from "./Plot";

export interface ChartMark {
  x: number;
  label: string;
  /** This is shown on hovering. */
  detail?: string | null;
}

// Past this many of one kind, full lines would hide the data, so they become ticks.
const MOST_LINES = 24;
const TICK_PX = 6;
const NEAR_SHARE = 0.008;

export function drawMarks(chart: uPlot, marks: ChartMark[]): void {
  const { ctx, bbox } = chart;
  const ratio = devicePixelRatio;
  const right = bbox.left + bbox.width;
  const shown = marks
    .map((mark) => ({ ...mark, at: Math.round(chart.valToPos(mark.x, "x", true)) }))
    .filter(({ at }) => at >= bbox.left - 1 && at <= right + 1);
  const labelled: [number, number][] = [];
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = cssColour("--muted")();
  ctx.lineWidth = ratio;
  ctx.font = `${11 * ratio}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "top";
  // The rarest kind has the first claim on the room for labels.
  const kinds = [...new Set(shown.map(({ label }) => label))].map(
    (label) => [label, shown.filter((mark) => mark.label === label)] as const,
  );
  for (const [label, alike] of kinds.sort(([, a], [, b]) => a.length - b.length)) {
    const places = new Set(alike.map(({ at }) => at));
    const isCrowded = places.size > MOST_LINES;
    const width = ctx.measureText(label).width + 8 * ratio;
    const bottom = bbox.top + bbox.height;
    ctx.setLineDash(isCrowded ? [] : [2 * ratio, 3 * ratio]);
    ctx.beginPath();
    for (const at of places) {
      ctx.moveTo(at, isCrowded ? bottom - TICK_PX * ratio : bbox.top);
      ctx.lineTo(at, bottom);
      const from = at + width > right ? at - width : at;
      if (!isCrowded && labelled.every(([start, end]) => from > end || from + width < start)) {
        labelled.push([from, from + width]);
        ctx.fillText(label, from + 4 * ratio, bbox.top);
      }
    }
    ctx.stroke();
  }
  ctx.restore();
}

/** Describes the closest mark, if the pointer is on it. */
export function marksNear(marks: ChartMark[], x: number, span: number): string[] {
  return marks
    .filter((mark) => Math.abs(mark.x - x) <= span * NEAR_SHARE)
    .sort((a, b) => Math.abs(a.x - x) - Math.abs(b.x - x))
    .slice(0, 1)
    .map(({ label, detail }) => (detail ? `${label}: ${detail}` : label));
}
