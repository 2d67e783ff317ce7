import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { listed, megabytes } from "../../format";
import { m } from "./messages";
import { runsOut, traceName } from "./traceParts";

const wording = m.findings;

export const findingWordings = {
  memory_leak: (facts: Schemas["LeakFacts"]) => {
    const rate = m.processes.rate(facts.growth_mb_per_hour);
    return {
      name: traceName(facts),
      text: wording.memory_leak.text(traceName(facts), rate, megabytes(facts.rss_kb)),
      details: [runsOut(facts)],
      fix: wording.memory_leak.fix,
      group: wording.memory_leak.group,
    };
  },
  orphan_processes: ({ pids, names, rss_kb }: Schemas["OrphanFacts"]) => ({
    text: wording.orphan_processes.text(pids.length, megabytes(rss_kb)),
    details: [listed(names)],
    fix: wording.orphan_processes.fix,
    group: wording.orphan_processes.group,
  }),
  descriptors_high: (facts: Schemas["DescriptorFacts"]) => ({
    name: traceName(facts),
    text: wording.descriptors_high.text(traceName(facts), facts.descriptors, facts.limit),
    fix: wording.descriptors_high.fix,
    group: wording.descriptors_high.group,
  }),
} satisfies FindingWordings;
