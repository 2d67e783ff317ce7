import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { count, percent } from "../../format";
import { m } from "./messages";

const wording = m.findings;

export const findingWordings = {
  memory_full: ({ store, chars, limit }: Schemas["MemoryFacts"]) => ({
    text: wording.memory_full.text(
      m.memory.files[store],
      percent(chars / limit),
      count(chars),
      count(limit),
    ),
    fix: wording.memory_full.fix,
    group: wording.memory_full.group,
  }),
} satisfies FindingWordings;
