import { api } from "../api/client";
import type { Skill } from "../api/types";
import { useApi } from "../api/useApi";
import { ProfileTag } from "../components/Badge";
import { Search, Segments, Select } from "../components/controls";
import { Unknown } from "../components/figures";
import { Loaded, Nothing } from "../components/Loaded";
import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { LastUsed, RecordedCount, SkillLink, SkillStatus } from "../components/skillParts";
import { type Column, Table } from "../components/Table";
import { m } from "../messages";
import { useParams } from "../url";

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
    sort: (skill) => skill.status,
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

export function Skills() {
  const [{ profile, q, status, category }, set] = useParams();
  const request = api.skills({ profile });
  const answer = useApi(request);
  const skills = answer.data?.items ?? [];
  const words = (q ?? "").toLowerCase().split(/\s+/);
  const shown = skills.filter(
    (skill) =>
      (!status || skill.status === status) &&
      (!category || skill.category === category) &&
      words.every((word) =>
        `${skill.name} ${skill.description ?? ""}`.toLowerCase().includes(word),
      ),
  );
  const statuses = Object.entries(m.skills.statuses).map(([value, label]) => [
    value,
    `${label} ${skills.filter((skill) => skill.status === value).length}`,
  ]);
  return (
    <Page title={m.skills.title} lead={m.skills.lead} requests={[request]}>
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
          options={answer.data ? Object.fromEntries(statuses) : m.skills.statuses}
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
    </Page>
  );
}
