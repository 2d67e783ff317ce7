import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Search, Segments, Select } from "../../components/controls";
import { Unknown } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { holdsAll, wordsOf } from "../../searchWords";
import { useParams } from "../../url";
import { History, historyApi } from "../history";
import type { Skill } from "./api";
import { skillsApi } from "./api";
import { m } from "./messages";
import { flagOf, LastUsed, RecordedCount, SkillLink, SkillStatus } from "./skillParts";

const columns: Column<Skill>[] = [
  {
    id: "name",
    label: m.skills.skill,
    main: true,
    sort: (skill) => skill.name,
    cell: (skill) => (
      <>
        <SkillLink skill={skill} /> <ProfileTag profile={skill.profile} />
        <span className="sub clamp">{skill.reason ?? skill.description}</span>
      </>
    ),
  },
  {
    id: "status",
    label: m.status,
    cell: (skill) => <SkillStatus skill={skill} />,
    sort: (skill) => flagOf(skill) ?? skill.status,
  },
  {
    id: "category",
    label: m.skills.category,
    minor: true,
    cell: (skill) => skill.category ?? <Unknown text={m.none} />,
    sort: (skill) => skill.category,
  },
  {
    id: "origin",
    label: m.skills.origin,
    minor: true,
    cell: (skill) => m.skills.origins[skill.origin],
    sort: (skill) => skill.origin,
  },
  {
    id: "use_count",
    label: m.skills.uses,
    numeric: true,
    cell: (skill) => <RecordedCount value={skill.use_count} />,
    sort: (skill) => skill.use_count,
  },
  {
    id: "last_used_at",
    label: m.skills.lastUsed,
    numeric: true,
    minor: true,
    cell: (skill) => <LastUsed skill={skill} />,
    sort: (skill) => skill.last_used_at,
  },
];

const CHOICES = { ...m.skills.statuses, ...m.skills.flags, unrecorded: m.skills.unrecorded };

function holds(skill: Skill, choice: string): boolean {
  if (choice === "unrecorded") return skill.unused === null;
  return skill.status === choice || flagOf(skill) === choice;
}

export function Skills() {
  const [{ profile, tab }, set] = useParams();
  const showsHistory = tab === "history";
  const request = showsHistory
    ? historyApi.changes("skill", { profile })
    : skillsApi.list({ profile });
  return (
    <Page title={m.skills.title} lead={m.skills.lead} requests={[request]}>
      <div className="filters">
        <Segments
          label={m.skills.show}
          value={showsHistory ? "history" : "list"}
          options={m.skills.tabs}
          onChange={(chosen) => set({ tab: chosen === "history" ? chosen : null })}
        />
      </div>
      {showsHistory ? <History kind="skill" query={{ profile }} /> : <List />}
    </Page>
  );
}

function List() {
  const [{ profile, q, status, category }, set] = useParams();
  const answer = useApi(skillsApi.list({ profile }));
  const skills = answer.data?.items ?? [];
  const words = wordsOf(q ?? "");
  const shown = skills.filter(
    (skill) =>
      (!status || holds(skill, status)) &&
      (!category || skill.category === category) &&
      holdsAll(`${skill.name} ${skill.description ?? ""}`, words),
  );
  const statuses = Object.entries(CHOICES).flatMap(([value, label]) => {
    const { length } = skills.filter((skill) => holds(skill, value));
    return length || value === status ? [[value, `${label} ${length}`]] : [];
  });
  return (
    <>
      <div className="filters">
        <Search
          label={m.skills.search}
          value={q}
          onChange={(text) => set({ q: text }, { replace: true })}
        />
        <Select
          label={m.skills.category}
          all={m.skills.allCategories}
          value={category}
          options={[...new Set(skills.flatMap((skill) => skill.category ?? []))].sort()}
          onChange={(chosen) => set({ category: chosen })}
        />
        <Segments
          label={m.status}
          all={m.all}
          value={status}
          options={Object.fromEntries(statuses)}
          onChange={(chosen) => set({ status: chosen })}
        />
      </div>
      <Loaded answer={answer}>
        {(page) => (
          <Panel>
            {shown.length ? (
              <Table
                rows={shown}
                columns={columns}
                rowKey={(skill) => `${skill.profile}/${skill.id}`}
                sortedBy="use_count"
              />
            ) : (
              <Nothing page={page} filtered={page.total > 0}>
                {m.skills.empty}
              </Nothing>
            )}
          </Panel>
        )}
      </Loaded>
    </>
  );
}
