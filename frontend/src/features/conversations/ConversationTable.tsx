import { Ago, Cost, Tokens, Unknown } from "../../components/figures";
import { type Column, Table } from "../../components/Table";
import { cost, count } from "../../format";
import type { Conversation } from "./api";
import { ContextBar, ConversationBadges, ConversationLink } from "./conversationParts";
import { m } from "./messages";

function Models({ conversation: { model, models } }: { conversation: Conversation }) {
  if (models.length < 2) return model ?? models[0] ?? <Unknown />;
  return <span title={models.join(", ")}>{`${model ?? models[0]} +${models.length - 1}`}</span>;
}

const columns: Column<Conversation>[] = [
  {
    id: "title",
    label: m.conversations.conversation,
    main: true,
    sort: "server",
    cell: (c) => (
      <span className="line">
        <ConversationLink conversation={c} />
        <ConversationBadges conversation={c} />
        {c.subagents > 0 && (
          <span className="faint">{m.conversations.withSubagents(c.subagents, cost(c.tree))}</span>
        )}
      </span>
    ),
  },
  {
    id: "source",
    label: m.conversations.source,
    minor: true,
    sort: "server",
    cell: (c) => c.source ?? <Unknown />,
  },
  {
    id: "model",
    label: m.conversations.model,
    minor: true,
    sort: "server",
    cell: (c) => <Models conversation={c} />,
  },
  {
    id: "message_count",
    label: m.conversations.messages,
    numeric: true,
    minor: true,
    cell: (c) => count(c.message_count),
  },
  {
    id: "context_tokens",
    label: m.context.context,
    numeric: true,
    sort: "server",
    cell: (c) => <ContextBar conversation={c} />,
  },
  {
    id: "total_tokens",
    label: m.usage.tokens,
    numeric: true,
    minor: true,
    sort: "server",
    cell: (c) => <Tokens value={c.total_tokens} />,
  },
  {
    id: "cost_usd",
    label: m.usage.cost,
    numeric: true,
    minor: true,
    sort: "server",
    cell: (c) => <Cost usage={c} />,
  },
  {
    id: "last_active_at",
    label: m.lastActive,
    numeric: true,
    sort: "server",
    cell: (c) => <Ago time={c.last_active_at} />,
  },
];

export function ConversationTable({ conversations }: { conversations: Conversation[] }) {
  return (
    <Table
      rows={conversations}
      columns={columns}
      rowKey={({ profile, id }) => `${profile}/${id}`}
      sortedBy="last_active_at"
    />
  );
}
