import type uPlot from "uplot";

const LEAST_DRAG_PX = 16;

/** Lets a finger move the cursor and select a stretch. uPlot itself listens only to the mouse. */
export function followTouch(chart: uPlot, onStart: () => void, onEnd: () => void): void {
  const { over } = chart;
  let start: number | undefined;
  const place = ({ clientX }: PointerEvent) =>
    Math.min(Math.max(clientX - over.getBoundingClientRect().left, 0), over.clientWidth);
  const select = (from: number, to: number, isDone: boolean) => {
    const distance = Math.abs(to - from);
    const width = chart.cursor.drag?.x && distance >= LEAST_DRAG_PX ? distance : 0;
    chart.setSelect({ left: Math.min(from, to), top: 0, width, height: over.clientHeight }, isDone);
  };
  over.style.touchAction = "pan-y pinch-zoom";
  over.onpointerdown = (event) => {
    if (event.pointerType === "mouse") return;
    start = place(event);
    onStart();
  };
  over.onpointermove = (event) => {
    if (start === undefined) return;
    chart.setCursor({ left: place(event), top: 0 });
    select(start, place(event), false);
  };
  // The browser cancels a touch that turns out to scroll the page.
  over.onpointerup = over.onpointercancel = (event) => {
    if (start === undefined) return;
    select(start, event.type === "pointerup" ? place(event) : start, true);
    start = undefined;
    onEnd();
  };
}
