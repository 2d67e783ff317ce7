import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";

export const logs = {
  sections: [
    {
      path: "logs",
      title: m.logs.title,
      List: lazyPage("Logs", () => import("./Logs")),
      hasRange: true,
    },
  ],
  findings: findingWordings,
} satisfies Feature;
