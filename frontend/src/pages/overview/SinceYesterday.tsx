import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schemas, Skill } from "../../api/types";
import { addUsage } from "../../charts/data";
import { ProfileTag } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { ProjectLink } from "../../components/ProjectLink";
import { SkillLink } from "../../components/skillParts";
import { cost, dayIn, tokens } from "../../format";
import { m } from "../../messages";
import { useHref } from "../../url";

interface Props {
  yesterday: string;
  error: Error | undefined;
  sessions: Schemas["SessionPage"] | undefined;
  costs: Schemas["CostPage"] | undefined;
  memory: Schemas["MemoryPage"] | undefined;
  skills: Schemas["SkillPage"] | undefined;
  projects: Schemas["ProjectPage"] | undefined;
}

const MOST_NAMES = 3;

export function SinceYesterday(props: Props) {
  const { yesterday, error, sessions, costs, memory, skills, projects } = props;
  const href = useHref();
  if (!sessions || !costs || !memory || !skills) {
    return (
      <Panel title={m.overview.recent}>
        <Loaded answer={{ data: undefined, error }}>{() => null}</Loaded>
      </Panel>
    );
  }
  const isRecent = (time: string | null) =>
    time !== null && dayIn(Date.parse(time), costs.timezone) >= yesterday;
  const usage = addUsage(costs.items.filter(({ key }) => key >= yesterday && key !== "unknown"));
  const skillLinks = (time: (skill: Skill) => string | null) =>
    skills.items
      .filter((skill) => isRecent(time(skill)))
      .map((skill) => <SkillLink key={`${skill.profile}/${skill.id}`} skill={skill} />);
  const projectLinks = (projects?.items ?? [])
    .filter((project) => project.kind !== "none" && isRecent(project.last_active_at))
    .map((project) => <ProjectLink key={`${project.profile}/${project.id}`} project={project} />);
  const rows = [
    sessions.total > 0 && (
      <li key="sessions" className="spread">
        <Link className="name" href={href("/conversations", { since: yesterday })}>
          {m.overview.sessionsActive(sessions.total)}
        </Link>
        {usage && (
          <Link className="muted" href={href("/costs", { since: yesterday })}>
            {m.overview.spent(cost(usage), tokens(usage.total_tokens))}
          </Link>
        )}
      </li>
    ),
    ...memory.items
      .filter((store) => store.chars !== null && isRecent(store.modified_at))
      .map(({ profile, store, entries, modified_at }) => (
        <li key={`${profile}/${store}`} className="spread">
          <span className="line">
            <Link href={href("/memory")}>
              {m.overview.memoryChanged(m.memory.files[store], entries.length)}
            </Link>
            <ProfileTag profile={profile} />
          </span>
          <span className="muted">
            <Ago time={modified_at} />
          </span>
        </li>
      )),
    names(
      m.overview.skillsChanged,
      skillLinks((skill) => skill.modified_at),
    ),
    names(
      m.overview.skillsUsed,
      skillLinks((skill) => skill.last_used_at),
    ),
    names(m.overview.projectsActive, projectLinks),
  ].filter(Boolean);
  return (
    <Panel title={m.overview.recent}>
      {rows.length ? (
        <ul className="rows">{rows}</ul>
      ) : (
        <Nothing page={sessions}>{m.overview.quiet}</Nothing>
      )}
    </Panel>
  );
}

function names(label: string, links: ReactNode[]): ReactNode {
  if (!links.length) return null;
  return (
    <li key={label} className="line names">
      <span className="muted">{label}</span>
      {links.slice(0, MOST_NAMES)}
      {links.length > MOST_NAMES && (
        <span className="muted">{m.andMore(links.length - MOST_NAMES)}</span>
      )}
    </li>
  );
}
