import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";
import { useJobMatches } from "./useJobMatches";

export { cronApi } from "./api";
export { CronCard } from "./CronCard";

export const cron = {
  sections: [
    {
      path: "cron",
      title: m.cron.title,
      List: lazyPage("Cron", () => import("./Cron")),
      Item: lazyPage("Job", () => import("./Job")),
    },
  ],
  findings: findingWordings,
  search: { title: m.cron.title, order: 4, useMatches: useJobMatches },
} satisfies Feature;
