import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";

export { memwatchApi } from "./api";
export { RssCard } from "./RssCard";

export const memwatch = {
  sections: [
    {
      path: "processes",
      title: m.processes.title,
      List: lazyPage("Processes", () => import("./Processes")),
      Item: lazyPage("Process", () => import("./Process")),
      worksWithoutHome: true,
    },
  ],
  findings: findingWordings,
} satisfies Feature;
