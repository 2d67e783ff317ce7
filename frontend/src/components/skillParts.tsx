import { Link } from "wouter";
import type { Skill } from "../api/types";
import { count } from "../format";
import { m } from "../messages";
import { itemPath, useHref } from "../url";
import { Badge } from "./Badge";
import { Ago, Unknown } from "./figures";

const TONES = { active: "good", disabled: "plain", archived: "plain", ignored: "plain" } as const;

export function SkillLink({ skill }: { skill: Skill }) {
  return (
    <Link className="name" href={useHref()(itemPath("skills", skill.id), { of: skill.profile })}>
      {skill.name || skill.id}
    </Link>
  );
}

/** Why a skill does nothing for the agent, where that was not chosen. */
export function flagOf(skill: Skill): keyof typeof m.skills.flags | null {
  if (skill.broken) return "broken";
  return skill.shadowed_by ? "shadowed" : skill.unused ? "unused" : null;
}

export function SkillStatus({ skill }: { skill: Skill }) {
  const flag = flagOf(skill);
  if (!flag) return <Badge tone={TONES[skill.status]}>{m.skills.statuses[skill.status]}</Badge>;
  return (
    <Badge tone={flag === "unused" ? "plain" : "warning"} title={m.skills.flagNotes[flag]}>
      {m.skills.flags[flag]}
    </Badge>
  );
}

export function RecordedCount({ value }: { value: number | null }) {
  return value === null ? <Unknown title={m.skills.noRecord} /> : count(value);
}

export function LastUsed({ skill }: { skill: Skill }) {
  return <Ago time={skill.last_used_at} otherwise={skill.use_count === 0 ? m.never : m.unknown} />;
}
