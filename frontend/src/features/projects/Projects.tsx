import { costsApi } from "../costs";
import { projectsApi } from "./api";
import "./projects.css";
import { Link } from "wouter";
import type { Schemas, Usage } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago, Cost, Unknown } from "../../components/figures";
import { Loaded, Nothing, Problems } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count } from "../../format";
import { useHref, useProfile } from "../../url";
import { m } from "./messages";
import { ProjectLink } from "./ProjectLink";

type Project = Schemas["Project"];

const columns: Column<Project>[] = [
  {
    id: "name",
    label: m.projects.project,
    main: true,
    cell: (project) => <Summary project={project} />,
    sort: (project) => project.name,
  },
  {
    id: "session_count",
    label: m.projects.sessions,
    numeric: true,
    cell: (project) => <ProjectLink project={project}>{count(project.session_count)}</ProjectLink>,
    sort: (project) => project.session_count,
  },
  {
    id: "last_active_at",
    label: m.lastActive,
    numeric: true,
    minor: true,
    cell: (project) => (
      <Ago
        time={project.last_active_at}
        otherwise={project.session_count === 0 ? m.never : m.unknown}
      />
    ),
    sort: (project) => project.last_active_at,
  },
];

function costColumn(costs: Schemas["CostPage"]): Column<Project> {
  const byProject = new Map(costs.items.map((row) => [row.key, row.parts]));
  const usage = ({ id, profile }: Project) => byProject.get(id)?.find(({ key }) => key === profile);
  return {
    id: "cost_usd",
    label: m.usage.cost,
    numeric: true,
    cell: (project) => <ProjectCost project={project} usage={usage(project)} />,
    sort: (project) => usage(project)?.cost_usd ?? null,
  };
}

function ProjectCost({ project, usage }: { project: Project; usage: Usage | undefined }) {
  const href = useHref();
  if (!usage) return <Unknown text={project.session_count === null ? m.unknown : m.none} />;
  const query = { project: project.id, profile: project.profile, by: "conversation", range: null };
  return (
    <Link href={href("/costs", query)}>
      <Cost usage={usage} />
    </Link>
  );
}

export function Projects() {
  const profile = useProfile();
  const request = projectsApi.list({ profile });
  const costsRequest = costsApi.list({ profile, by: "project", split: "profile" });
  const answer = useApi(request, 500);
  const costs = useApi(costsRequest, 500).data;
  return (
    <Page title={m.projects.title} lead={m.projects.lead} requests={[request, costsRequest]}>
      <Problems problems={costs?.problems.filter(({ kind }) => kind === "partial") ?? []} />
      <Loaded answer={answer}>
        {(page) => (
          <Panel>
            {page.total ? (
              <Table
                rows={page.items}
                columns={costs && !costs.partial ? [...columns, costColumn(costs)] : columns}
                rowKey={(p) => `${p.profile}/${p.id}`}
              />
            ) : (
              <Nothing page={page}>{m.projects.empty}</Nothing>
            )}
          </Panel>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ project }: { project: Project }) {
  const isNone = project.kind === "none";
  return (
    <div className="project">
      <div>
        <span className="line">
          <ProjectLink project={project} />
          <ProfileTag profile={project.profile} />
          {project.archived && <Badge>{m.archived}</Badge>}
        </span>
        <span className="sub">{project.description ?? m.projects.kinds[project.kind]}</span>
      </div>
      <div>
        {isNone && <span className="muted">{m.projects.noProjectNote}</span>}
        {project.checkouts.map((checkout) => (
          <Checkout key={checkout.path} checkout={checkout} />
        ))}
      </div>
    </div>
  );
}

function Checkout({
  checkout: { path, exists, git, git_error },
}: {
  checkout: Schemas["Checkout"];
}) {
  const commit = git?.last_commit;
  return (
    <div>
      {git ? (
        <span className="line">
          <code className="branch">{git.branch ?? m.projects.detached}</code>
          {!git.dirty && <Badge>{m.projects.clean}</Badge>}
          {git.changed_files > 0 && (
            <Badge tone="accent">{m.projects.changed(git.changed_files)}</Badge>
          )}
          {git.untracked_files > 0 && (
            <Badge tone="accent">{m.projects.untracked(git.untracked_files)}</Badge>
          )}
          <span title={commit?.id}>{commit ? commit.subject : m.projects.noCommits}</span>
          {commit && (
            <span className="muted">
              <Ago time={commit.committed_at} />
            </span>
          )}
        </span>
      ) : (
        <span className={git_error ? "trouble" : "muted"}>
          {git_error ?? (exists ? m.projects.notGit : m.projects.missing)}
        </span>
      )}
      <code className="sub">{path}</code>
    </div>
  );
}
