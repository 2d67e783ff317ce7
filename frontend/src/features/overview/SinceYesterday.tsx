import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { Loaded, Nothing, Problems } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { addUsage } from "../costs";
import { AccountRows, eventsApi, toldLines } from "../events";
import type { Change } from "../history";
import { ChangeLine, historyApi } from "../history";
import { memoryFileName } from "../memory";
import { ProjectLink } from "../projects";
import type { Skill } from "../skills";
import "./overview.css";
import { cost, dayIn, shortMoment, tokens } from "../../format";
import { useHref, useProfile } from "../../url";
import { SkillLink } from "../skills";
import { m } from "./messages";

interface Props {
  yesterday: string;
  /** These findings are open now. */
  openIds: string[];
  error: Error | undefined;
  sessions: Schemas["SessionPage"] | undefined;
  costs: Schemas["CostPage"] | undefined;
  memory: Schemas["MemoryPage"] | undefined;
  skills: Schemas["SkillPage"] | undefined;
  projects: Schemas["ProjectPage"] | undefined;
}

const MOST_NAMES = 3;
const MOST_CHANGES = 2;

export function changeRequests(profile: string | undefined, since: string) {
  const query = { profile, since, limit: MOST_CHANGES };
  return {
    account: eventsApi.account({ profile, since }),
    remembered: historyApi.changes("memory", query),
    learned: historyApi.changes("skill", query),
  };
}

export function SinceYesterday(props: Props) {
  const { yesterday, openIds, error, sessions, costs, memory, skills, projects } = props;
  const href = useHref();
  const requests = changeRequests(useProfile(), yesterday);
  const remembered = useApi(requests.remembered).data;
  const learned = useApi(requests.learned).data;
  const account = useApi(requests.account).data;
  const timeline = href("/activity/timeline", { since: yesterday });
  if (!account || !sessions || !costs || !memory || !skills || !remembered || !learned) {
    return (
      <Panel title={m.overview.recent}>
        <Loaded answer={{ data: undefined, error }}>{() => null}</Loaded>
      </Panel>
    );
  }
  const isRecent = (time: string | null) =>
    time !== null && dayIn(Date.parse(time), costs.timezone) >= yesterday;
  // An edit from before the first snapshot may be known only from the file's time.
  const isUntold = (changes: Schemas["ChangePage"], time: string | null) =>
    !changes.total && isRecent(time);
  const usage = addUsage(costs.items.filter(({ key }) => key >= yesterday && key !== "unknown"));
  const skillLinks = (isWanted: (skill: Skill) => boolean) =>
    skills.items
      .filter(isWanted)
      .map((skill) => <SkillLink key={`${skill.profile}/${skill.id}`} skill={skill} />);
  const projectLinks = (projects?.items ?? [])
    .filter((project) => project.kind !== "none" && isRecent(project.last_active_at))
    .map((project) => <ProjectLink key={`${project.profile}/${project.id}`} project={project} />);
  const lines = toldLines(account, openIds);
  const began = account.watched_since;
  const rows = [
    lines.length > 0 && <AccountRows key="account" lines={lines} href={timeline} />,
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
    ...changeRows(remembered, href("/memory")),
    ...changeRows(learned, href("/skills", { tab: "history" })),
    ...memory.items
      .filter((store) => store.chars !== null && isUntold(remembered, store.modified_at))
      .map(({ profile, store, entries, modified_at }) => (
        <li key={`${profile}/${store}`} className="spread">
          <span className="line">
            <Link href={href("/memory")}>
              {m.overview.memoryChanged(memoryFileName(store), entries.length)}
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
      skillLinks((skill) => isUntold(learned, skill.modified_at)),
    ),
    names(
      m.overview.skillsUsed,
      skillLinks((skill) => isRecent(skill.last_used_at)),
    ),
    names(m.overview.projectsActive, projectLinks),
  ].filter(Boolean);
  return (
    <Panel
      title={m.overview.recent}
      href={timeline}
      aside={
        <Link className="link" href={timeline}>
          {m.overview.timeline}
        </Link>
      }
      note={began && isRecent(began) && m.overview.watchedSince(shortMoment(began))}
    >
      <Problems problems={account.problems.filter(({ source }) => source.endsWith("store.db"))} />
      <Problems problems={remembered.problems.filter(({ kind }) => kind === "partial")} />
      {rows.length ? (
        <ul className="rows">{rows}</ul>
      ) : (
        <Nothing page={sessions}>{m.overview.quiet}</Nothing>
      )}
    </Panel>
  );
}

function changeRows({ items, total }: Schemas["ChangePage"], href: string): ReactNode[] {
  return items.map((change, index) => (
    <li key={change.id}>
      <ChangeLine change={change} />
      <span className="sub clamp">{gist(change)}</span>
      {index === items.length - 1 && total > items.length && (
        <Link className="sub link" href={href}>
          {m.overview.moreChanges(total - items.length)}
        </Link>
      )}
    </li>
  ));
}

/** Returns the added text, or else the removed text. A whole skill is cut to its description. */
function gist({ diff }: Change): string {
  const of = (kind: string) => diff.filter((line) => line.kind === kind).map(({ text }) => text);
  const text = (of("added").length ? of("added") : of("removed")).join("\n");
  return text.match(/^---\n(?:.*\n)*?description: *(.{3,})/)?.[1] ?? text;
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
