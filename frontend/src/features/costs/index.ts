import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";

export { costsApi } from "./api";
export { SPEND_DAYS, SpendCard } from "./SpendCard";
export { addUsage } from "./stackDays";

export const costs = {
  sections: [
    {
      path: "costs",
      title: m.costs.title,
      List: lazyPage("Costs", () => import("./Costs")),
      hasRange: true,
    },
  ],
  findings: findingWordings,
} satisfies Feature;
