import type { CronJob } from "../api/types";
import { CONDITION_TONES, conditionsOf } from "../jobs";
import { m } from "../messages";
import { Badge } from "./Badge";

export function JobBadges({ job }: { job: CronJob }) {
  return (
    <span className="badges">
      {conditionsOf(job).map((condition) => (
        <Badge key={condition} tone={CONDITION_TONES[condition]}>
          {m.cron.conditions[condition]}
        </Badge>
      ))}
    </span>
  );
}
