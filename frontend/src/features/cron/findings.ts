import type { Schemas } from "../../api/types";
import type { FindingWordings, FindingWords } from "../../feature";
import { listed } from "../../format";
import { unansweredPlatforms } from "../system";
import { m } from "./messages";

const wording = m.findings;

const aboutJob =
  ({ text, fix, group }: typeof wording.cron_failing) =>
  ({ name, error, obstacle }: Schemas["JobFacts"]): FindingWords => ({
    text: text(name),
    details: [error, obstacle && m.cron.obstacles[obstacle]],
    fix,
    group,
  });

export const findingWordings = {
  scheduler_down: ({ state, jobs, platforms, remedy }: Schemas["SchedulerFacts"]) => {
    const named = (late: boolean) =>
      listed(jobs.filter(({ overdue }) => overdue === late).map(({ name }) => name));
    return {
      text: wording.scheduler_down.text(wording.scheduler_down.states[state], jobs.length),
      details: [
        unansweredPlatforms(platforms),
        named(true) && wording.scheduler_down.overdue(named(true)),
        named(false) && wording.scheduler_down.waiting(named(false)),
      ],
      fix: wording.scheduler_down.fixes[remedy],
      group: wording.scheduler_down.group,
    };
  },
  cron_failing: aboutJob(wording.cron_failing),
  cron_overdue: aboutJob(wording.cron_overdue),
  cron_never_fires: aboutJob(wording.cron_never_fires),
  cron_undelivered: aboutJob(wording.cron_undelivered),
} satisfies FindingWordings;
