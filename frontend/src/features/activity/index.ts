import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";

export const activity = {
  sections: [
    {
      path: "activity",
      title: m.activity.title,
      listTitle: m.activity.tab,
      List: lazyPage("Activity", () => import("./Activity")),
      hasRange: true,
    },
  ],
  findings: findingWordings,
} satisfies Feature;
