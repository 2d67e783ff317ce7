import type { Feature } from "../../feature";
import { m } from "./messages";
import { Overview } from "./Overview";

// The Overview is the first page that most readers open, so it alone is not downloaded lazily.
export const overview = {
  sections: [{ path: "", title: m.overview.title, List: Overview }],
} satisfies Feature;
