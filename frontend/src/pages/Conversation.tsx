import { Link } from "wouter";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useApi } from "../api/useApi";
import { Cost, Facts, Stat, Stats, Tokens, Unknown } from "../components/figures";
import { Loaded } from "../components/Loaded";
import { Page } from "../components/Page";
import { Empty, Panel } from "../components/Panel";
import { SessionBadges, SessionTable, sessionName } from "../components/SessionTable";
import { type Column, Table } from "../components/Table";
import { usageColumns } from "../components/usageColumns";
import { count, moment } from "../format";
import { m } from "../messages";
import { itemPath, useHref, useOwner } from "../url";

const columns: Column<Schemas["ModelUsage"]>[] = [
  { id: "model", label: m.costs.by.model, main: true, cell: (row) => row.model ?? <Unknown /> },
  { id: "task", label: m.costs.by.task, cell: (row) => row.task },
  ...usageColumns,
];

export function Conversation({ id }: { id: string }) {
  const profile = useOwner();
  const request = api.session(id, { profile });
  const answer = useApi(request);
  const children = useApi(api.sessions({ profile, parent_id: id })).data?.items ?? [];
  const session = answer.data;
  return (
    <Page
      title={session ? sessionName(session) : id}
      parent={{ path: "/conversations", title: m.sessions.title }}
      badges={session && <SessionBadges session={session} />}
      lead={session?.running_evidence && m.sessions.evidence[session.running_evidence]}
      requests={[request]}
    >
      <Loaded answer={answer}>{(found) => <Details session={found} />}</Loaded>
      {children.length > 0 && (
        <Panel title={m.sessions.children}>
          <SessionTable sessions={children} />
        </Panel>
      )}
    </Page>
  );
}

function Details({ session }: { session: Schemas["SessionDetail"] }) {
  const href = useHref();
  const { parent_id: parent, ended_at, end_reason } = session;
  const ended = ended_at && [moment(ended_at), end_reason].filter(Boolean).join(" · ");
  return (
    <>
      <Stats>
        <Stat label={m.costs.cost} note={m.sessions.ownUsage}>
          <Cost usage={session} />
        </Stat>
        <Stat label={m.costs.tokens}>
          <Tokens value={session.total_tokens} />
        </Stat>
        <Stat label={m.costs.calls}>{count(session.api_calls)}</Stat>
        <Stat label={m.sessions.messages}>{count(session.message_count)}</Stat>
        <Stat label={m.sessions.toolCalls}>{count(session.tool_call_count)}</Stat>
      </Stats>
      <Panel title={m.sessions.facts}>
        <Facts
          facts={{
            [m.sessions.id]: <code>{session.id}</code>,
            [m.sessions.source]: session.source,
            [m.sessions.started]: moment(session.started_at),
            [m.sessions.lastActive]: moment(session.last_active_at),
            [m.sessions.ended]: ended ?? <Unknown text={m.sessions.noEnd} />,
            [m.sessions.folder]: session.cwd && <code>{session.cwd}</code>,
            [m.sessions.branch]: session.git_branch,
            [m.sessions.parent]: parent && (
              <Link href={href(itemPath("conversations", parent), { of: session.profile })}>
                {parent}
              </Link>
            ),
          }}
        />
      </Panel>
      <Panel title={m.sessions.usage}>
        {session.usage.length ? (
          <Table rows={session.usage} columns={columns} rowKey={(_, index) => `${index}`} />
        ) : (
          <Empty>{m.sessions.noUsage}</Empty>
        )}
      </Panel>
    </>
  );
}
