import { Link } from "wouter";
import type { Skill } from "../api/types";
import { count } from "../format";
import { m } from "../messages";
import { itemPath, useHref } from "../url";
import { Badge } from "./Badge";
import { Ago, Unknown } from "./figures";

const TONES = { active: "good", disabled: "plain", archived: "plain", ignored: "warning" } as const;

export function SkillLink({ skill }: { skill: Skill }) {
  return (
    <Link className="name" href={useHref()(itemPath("skills", skill.id), { of: skill.profile })}>
      {skill.name || skill.id}
    </Link>
  );
}

export function SkillStatus({ skill: { status } }: { skill: Skill }) {
  return <Badge tone={TONES[status]}>{m.skills.statuses[status]}</Badge>;
}

export function RecordedCount({ value }: { value: number | null }) {
  return value === null ? <Unknown title={m.skills.noRecord} /> : count(value);
}

export function LastUsed({ skill }: { skill: Skill }) {
  return <Ago time={skill.last_used_at} otherwise={skill.use_count === 0 ? m.never : m.unknown} />;
}
