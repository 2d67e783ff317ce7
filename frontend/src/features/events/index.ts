import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { m } from "./messages";

export { AccountRows, toldLines } from "./AccountRows";
export { eventsApi, type TimelineEvent } from "./api";
export { useEventMarks } from "./useEventMarks";

export const events = {
  tabs: [
    {
      section: "activity",
      path: "timeline",
      title: m.timeline.title,
      Page: lazyPage("Timeline", () => import("./Timeline")),
    },
  ],
} satisfies Feature;
