import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";

export { unansweredPlatforms } from "./findings";

export const system = {
  sections: [
    {
      path: "system",
      title: m.system.title,
      List: lazyPage("System", () => import("./System")),
      worksWithoutHome: true,
    },
  ],
  findings: findingWordings,
} satisfies Feature;
