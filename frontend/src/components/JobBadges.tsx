import type { CronJob } from "../api/types";
import { m } from "../messages";
import { Badge } from "./Badge";
import { CONDITION_TONES, conditionsOf } from "./jobConditions";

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
