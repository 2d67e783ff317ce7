import { useEffect, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { followTouch } from "./touch";

/** The charts on the Overview stand side by side, so they share one height. */
export const CARD_CHART_HEIGHT = 180;

interface Props {
  label: string;
  height: number;
  /** The chart is rebuilt when this changes, so it must be memoised. */
  options: Omit<uPlot.Options, "width" | "height">;
  data: uPlot.AlignedData;
  /** Draws over the lines. It must be memoised too. */
  overlay?: (chart: uPlot) => void;
  onHover: (index: number | null) => void;
  onSelect?: (from: number, to: number) => void;
  onClick?: (index: number) => void;
  onDoubleClick?: () => void;
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** A canvas cannot use CSS variables, so they are looked up at each draw. */
export function cssColour(name: string, alpha = ""): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(name).trim() + alpha;
}

export function axis(options: uPlot.Axis): uPlot.Axis {
  return {
    stroke: cssColour("--muted"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: cssColour("--grid"), width: 1 },
    ticks: { show: false },
    gap: 6,
    ...options,
  };
}

export function Plot(props: Props) {
  const { label, height, options, data, overlay } = props;
  const container = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  const dragging = useRef(false);

  useEffect(() => {
    latest.current = props;
  });

  useEffect(() => {
    const element = container.current as HTMLDivElement;
    const hooks: uPlot.Hooks.Arrays = {
      draw: [(self) => latest.current.overlay?.(self)],
      setCursor: [(self) => latest.current.onHover(self.cursor.idx ?? null)],
      setSelect: [
        (self) => {
          const { left, width } = self.select;
          // A synchronised chart repeats the selection; only the one under the pointer acts.
          if (width > 4 && dragging.current) {
            latest.current.onSelect?.(self.posToVal(left, "x"), self.posToVal(left + width, "x"));
          }
          self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
      ],
    };
    const chart = new uPlot(
      { ...options, hooks, legend: { show: false }, width: element.clientWidth, height },
      latest.current.data,
      element,
    );
    plot.current = chart;
    const listening = new AbortController();
    const { signal } = listening;
    chart.over.onmousedown = () => {
      dragging.current = true;
    };
    chart.over.ondblclick = () => latest.current.onDoubleClick?.();
    chart.over.onclick = () =>
      chart.cursor.idx != null && latest.current.onClick?.(chart.cursor.idx);
    const endDrag = () => {
      if (dragging.current) chart.setData(latest.current.data);
      dragging.current = false;
    };
    window.addEventListener("mouseup", endDrag, { signal });
    followTouch(
      chart,
      () => {
        dragging.current = true;
      },
      endDrag,
    );
    darkScheme.addEventListener("change", () => chart.redraw(), { signal });
    const resize = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height }));
    resize.observe(element);
    return () => {
      listening.abort();
      resize.disconnect();
      chart.destroy();
    };
  }, [options, height]);

  useEffect(() => {
    // New samples must not move the axis under a selection.
    if (!dragging.current) plot.current?.setData(data);
  }, [data]);

  useEffect(() => {
    // The paths are not rebuilt, because a chart that has yet to be drawn would lose its scales.
    if (overlay) plot.current?.redraw(false);
  }, [overlay]);

  return <div className="plot" ref={container} style={{ height }} role="img" aria-label={label} />;
}
