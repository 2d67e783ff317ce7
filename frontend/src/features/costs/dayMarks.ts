import { useContext } from "react";
import { StatusContext } from "../../api/status";
import type { ChartMark } from "../../charts/marks";
import { DAY_MS, dayIn } from "../../format";
import { useProfile } from "../../url";
import { useEventMarks } from "../events";
import { m } from "./messages";

const MOST_TOLD = 2;

const placeOf = (date: string) => Date.parse(date) / DAY_MS;

/** Returns the timeline's events as marks on a chart whose x axis counts Hermes's days. */
export function useDayMarks(first: string, last: string): ChartMark[] {
  const zone = useContext(StatusContext)?.timezone;
  const events = useEventMarks({ profile: useProfile(), since: first, until: last });
  return events.map((event) => ({ ...event, x: placeOf(dayIn(event.x * 1000, zone)) }));
}

export function eventsOn(date: string, marks: ChartMark[]): string {
  const told = [
    ...new Set(marks.filter(({ x }) => x === placeOf(date)).map((mark) => mark.detail)),
  ];
  const rest = told.length - MOST_TOLD;
  return [...told.slice(0, MOST_TOLD), ...(rest > 0 ? [m.andMore(rest)] : [])].join(" ");
}
