import { Badge } from "../../components/Badge";
import type { CronJob } from "./api";
import { CONDITION_TONES, conditionsOf } from "./jobConditions";
import { m } from "./messages";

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
