import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Ago, Facts } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Markdown } from "../../components/Markdown";
import { Page } from "../../components/Page";
import { Empty, Panel } from "../../components/Panel";
import { itemPath, useHref, useOwner } from "../../url";
import { History, historyApi } from "../history";
import { skillsApi } from "./api";
import { m } from "./messages";
import { LastUsed, RecordedCount, SkillStatus } from "./skillParts";

export function Skill({ id }: { id: string }) {
  const profile = useOwner();
  const request = skillsApi.one(id, { profile });
  const answer = useApi(request);
  const skill = answer.data;
  return (
    <Page
      title={skill?.name || id}
      lead={skill?.description}
      parent={{ path: "/skills", title: m.skills.title }}
      requests={[request, historyApi.changes("skill", { skill: skill?.id ?? id, profile })]}
      badges={
        skill && (
          <>
            <ProfileTag profile={skill.profile} />
            <SkillStatus skill={skill} />
          </>
        )
      }
    >
      <Loaded answer={answer}>{(found) => <Details skill={found} />}</Loaded>
    </Page>
  );
}

function Details({ skill }: { skill: Schemas["SkillDetail"] }) {
  const href = useHref();
  return (
    <>
      {skill.reason && (
        <p className={skill.status === "conditional" ? "notice" : "notice warning"}>
          {skill.reason}{" "}
          {skill.shadowed_by && (
            <Link
              className="link"
              href={href(itemPath("skills", skill.shadowed_by), { of: skill.profile })}
            >
              {m.skills.seeLoaded}
            </Link>
          )}
        </p>
      )}
      {skill.project && <p className="notice">{m.skills.onlyIn(skill.project)}</p>}
      {skill.warning && <p className="notice">{skill.warning}</p>}
      {skill.disabled_on.length > 0 && (
        <p className="notice">{m.skills.disabledOn(skill.disabled_on)}</p>
      )}
      <div className="columns with-side">
        <Panel title={m.skills.file}>
          {skill.body === null ? <Empty>{m.unreadable}</Empty> : <Markdown text={skill.body} />}
        </Panel>
        <Panel title={m.details}>
          <Facts
            facts={{
              [m.skills.category]: skill.category,
              [m.skills.origin]: m.skills.origins[skill.origin],
              [m.skills.uses]: <RecordedCount value={skill.use_count} />,
              [m.skills.views]: <RecordedCount value={skill.view_count} />,
              [m.skills.patches]: <RecordedCount value={skill.patch_count} />,
              [m.skills.lastUsed]: <LastUsed skill={skill} />,
              [m.skills.changed]: <Ago time={skill.modified_at} />,
              [m.skills.path]: <code>{skill.path}</code>,
              [m.skills.frontMatter]: skill.front_matter ? <pre>{skill.front_matter}</pre> : null,
            }}
          />
        </Panel>
      </div>
      <History kind="skill" query={{ skill: skill.id, profile: skill.profile }} />
    </>
  );
}
