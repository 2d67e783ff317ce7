import type { Schemas } from "../../api/types";
import type { FindingWordings, FindingWords } from "../../feature";
import { duration, listed, moment } from "../../format";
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
  cron_stuck: ({ name, usual_s, limit_s, skipped, at_least }: Schemas["StuckRunFacts"]) => ({
    text: wording.cron_stuck.text(name, duration(limit_s)),
    details: [
      usual_s !== null && wording.cron_stuck.usual(duration(usual_s)),
      skipped > 0 && wording.cron_stuck.skipped(skipped, at_least),
    ],
    fix: wording.cron_stuck.fix,
    group: wording.cron_stuck.group,
  }),
  cron_missed: (facts: Schemas["MissedRunFacts"]) => ({
    text: facts.was_interrupted
      ? wording.cron_missed.interrupted(facts.name)
      : wording.cron_missed.text(facts.name, facts.runs, facts.at_least),
    details: [facts.next_run_at && wording.cron_missed.next(moment(facts.next_run_at))],
    fix: wording.cron_missed.fix,
    group: wording.cron_missed.group,
  }),
  cron_last_run_failed: ({ name, has_run_well, error }: Schemas["LastRunFacts"]) => ({
    text: wording.cron_last_run_failed[has_run_well ? "undelivered" : "text"](name),
    details: [error],
    fix: wording.cron_last_run_failed.fix,
    group: wording.cron_last_run_failed.group,
  }),
  cron_incomplete: ({ name, script_error, missing_skills }: Schemas["IncompleteRunFacts"]) => ({
    text: wording.cron_incomplete[script_error ? "script" : "skills"](name),
    details: [script_error, missing_skills],
    fix: wording.cron_incomplete.fix,
    group: wording.cron_incomplete.group,
  }),
  cron_flaky: ({ name, failures, runs, error }: Schemas["FlakyJobFacts"]) => ({
    text: wording.cron_flaky.text(name, failures, runs),
    details: [error],
    fix: wording.cron_flaky.fix,
    group: wording.cron_flaky.group,
  }),
} satisfies FindingWordings;
