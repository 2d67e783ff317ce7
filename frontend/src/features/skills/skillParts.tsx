import { Link } from "wouter";
import { Badge } from "../../components/Badge";
import { Ago, Unknown } from "../../components/figures";
import { count } from "../../format";
import { useItemHref } from "../../url";
import type { Skill } from "./api";
import { m } from "./messages";

export function SkillLink({ skill }: { skill: Skill }) {
  return (
    <Link className="name" href={useItemHref("skills")(skill)}>
      {skill.name || skill.id}
    </Link>
  );
}

/** Says why a skill does nothing for the agent, unless the user switched it off. */
export function flagOf(skill: Skill): keyof typeof m.skills.flags | null {
  if (skill.broken) return "broken";
  if (skill.clashes_with.length) return "clashing";
  return skill.shadowed_by ? "shadowed" : skill.unused ? "unused" : null;
}

export function SkillStatus({ skill }: { skill: Skill }) {
  const flag = flagOf(skill);
  const tone = skill.status === "active" ? "good" : "plain";
  if (!flag) return <Badge tone={tone}>{m.skills.statuses[skill.status]}</Badge>;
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
