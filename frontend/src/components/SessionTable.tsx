import { Link } from "wouter";
import type { Session } from "../api/types";
import { count } from "../format";
import { m } from "../messages";
import { itemPath, useHref } from "../url";
import { Badge, ProfileTag } from "./Badge";
import { Ago, Cost, Tokens, Unknown } from "./figures";
import { type Column, Table } from "./Table";

export function sessionName(session: Session): string {
  return session.title ?? session.preview ?? session.id;
}

export function SessionLink({ session }: { session: Session }) {
  const href = useHref()(itemPath("conversations", session.id), { of: session.profile });
  return (
    <Link className="name" href={href}>
      {sessionName(session)}
    </Link>
  );
}

export function SessionBadges({ session }: { session: Session }) {
  return (
    <>
      <ProfileTag profile={session.profile} />
      {session.running_evidence && (
        <Badge tone="accent" title={m.sessions.evidence[session.running_evidence]}>
          {m.sessions.running}
        </Badge>
      )}
      {session.parent_id && <Badge>{m.sessions.child}</Badge>}
      {session.archived && <Badge>{m.sessions.archived}</Badge>}
    </>
  );
}

function Models({ session: { model, models } }: { session: Session }) {
  if (models.length < 2) return models[0] ?? model ?? <Unknown />;
  return <span title={models.join(", ")}>{`${model ?? models[0]} +${models.length - 1}`}</span>;
}

const columns: Omit<Column<Session>, "sort">[] = [
  {
    id: "title",
    label: m.sessions.session,
    main: true,
    cell: (session) => (
      <span className="line">
        <SessionLink session={session} />
        <SessionBadges session={session} />
      </span>
    ),
  },
  { id: "source", label: m.sessions.source, minor: true, cell: (s) => s.source ?? <Unknown /> },
  { id: "model", label: m.sessions.model, minor: true, cell: (s) => <Models session={s} /> },
  {
    id: "message_count",
    label: m.sessions.messages,
    numeric: true,
    minor: true,
    cell: (s) => count(s.message_count),
  },
  {
    id: "total_tokens",
    label: m.costs.tokens,
    numeric: true,
    minor: true,
    cell: (s) => <Tokens value={s.total_tokens} />,
  },
  { id: "cost_usd", label: m.costs.cost, numeric: true, cell: (s) => <Cost usage={s} /> },
  {
    id: "started_at",
    label: m.sessions.started,
    numeric: true,
    minor: true,
    cell: (s) => <Ago time={s.started_at} />,
  },
  {
    id: "last_active_at",
    label: m.sessions.lastActive,
    numeric: true,
    cell: (s) => <Ago time={s.last_active_at} />,
  },
];
const sortableColumns = columns.map((column) => ({ ...column, sort: "server" as const }));

export function SessionTable({ sessions, sortable }: { sessions: Session[]; sortable?: boolean }) {
  return (
    <Table
      rows={sessions}
      columns={sortable ? sortableColumns : columns}
      rowKey={({ profile, id }) => `${profile}/${id}`}
      sortedBy="last_active_at"
    />
  );
}
