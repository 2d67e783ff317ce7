import { useApi } from "../../api/useApi";
import { useServerHref } from "../../url";
import { type EventKind, eventsApi } from "./api";
import { useWordEvent } from "./useWordEvent";

// Memory and skills change on most days, and would bury the events that explain something.
const MARKED: EventKind[] = [
  "finding_opened",
  "finding_worsened",
  "gateway_started",
  "gateway_stopped",
  "gateway_crashed",
  "hermes_upgraded",
  "config_changed",
  "sessions_removed",
  "action",
];
const MOST_MARKS = 1000;
const REST_MS = 1000;

interface Stretch {
  profile: string | null | undefined;
  since: string;
  until?: string;
}

/** Returns a stretch's events as marks for a chart, newest first. Their x is in Unix seconds. */
export function useEventMarks(stretch: Stretch | undefined) {
  const [word, href] = [useWordEvent(), useServerHref()];
  const request = stretch && eventsApi.stored({ ...stretch, kind: MARKED, limit: MOST_MARKS });
  const events = useApi(request, REST_MS).data?.items ?? [];
  return events
    .filter(({ severity }) => severity !== "info")
    .map((event) => {
      const { label, text } = word(event);
      const x = Date.parse(event.at) / 1000;
      return { x, label, detail: text, kind: event.kind, href: href(event.link) };
    });
}
