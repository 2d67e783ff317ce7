// These panels stand beside a transcript.

import { Link } from "wouter";
import { absolute, type Query } from "../../api/client";
import type { Schemas } from "../../api/types";
import { Ago, Facts, Unknown } from "../../components/figures";
import { Empty, Panel } from "../../components/Panel";
import { count, dotted, moment } from "../../format";
import { useHref } from "../../url";
import { conversationsApi, type View } from "./api";
import { Child } from "./Child";
import { ConversationLink, useConversationHref } from "./conversationParts";
import { m } from "./messages";
import { Outcome } from "./ToolLine";
import { gistOf } from "./toolText";

interface Props {
  conversation: Schemas["ConversationDetail"];
}

export function RecentTools({ conversation }: Props) {
  const href = useConversationHref();
  const calls = conversation.recent_tool_calls;
  return (
    <Panel title={m.transcript.recentTools}>
      {calls.length ? (
        <ul className="recent-tools">
          {calls.map((call) => (
            <li key={`${call.message_id}/${call.id}`}>
              <Link href={href(conversation, { message: call.message_id })}>
                <code title={gistOf(call.arguments)}>{call.name ?? m.unknown}</code>
              </Link>
              <Outcome call={call} />
              <span className="faint">
                <Ago time={call.called_at} />
              </span>
            </li>
          ))}
        </ul>
      ) : (
        <Empty>{m.transcript.noTools}</Empty>
      )}
    </Panel>
  );
}

export function Relatives({ conversation }: Props) {
  const { parent_id: id, parent_title: title, profile, relation, children } = conversation;
  if (!id && !children.length) return null;
  return (
    <Panel title={m.conversations.related}>
      <ul className="rows">
        {id && (
          <li>
            <span className="sub">{m.conversations.parents[relation]}</span>
            <ConversationLink conversation={{ id, profile, title, preview: null }} />
          </li>
        )}
        {children.map((child) => (
          <li key={child.id}>
            <Child conversation={child} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Details({ conversation, view }: Props & { view: View }) {
  const { session_ids, ended_at, end_reason, cwd } = conversation;
  const ended = ended_at && dotted([moment(ended_at), end_reason]);
  const href = useHref();
  const isHermes = conversation.origin === "hermes";
  const linkTo = (path: string, text: string, query?: Query) => (
    <Link
      className="link"
      href={href(path, { conversation: conversation.id, range: null, ...query })}
    >
      {text}
    </Link>
  );
  const downloads = (of: View) => (
    <span className="line downloads">
      {(["markdown", "json"] as const).map((format) => (
        <a
          key={format}
          href={absolute(conversationsApi.export(conversation, { format, view: of }).url)}
          download
        >
          {m.transcript.formats[format]}
        </a>
      ))}
    </span>
  );
  return (
    <Panel title={m.details}>
      <Facts
        facts={{
          [m.transcript.export]:
            conversation.kept_transcript === "none" ? null : downloads("history"),
          [m.transcript.exportView]: view === "context" ? downloads(view) : null,
          [m.conversations.log]: isHermes ? linkTo("/logs", m.conversations.logLines) : null,
          [m.conversations.activity]:
            isHermes && !conversation.kept_transcript ? (
              <span className="line">
                {linkTo("/activity", m.conversations.actions)}
                {linkTo("/activity/turns", m.conversations.slowestTurns, { sort: "duration_s" })}
              </span>
            ) : null,
          [m.conversations.source]: conversation.source,
          [m.conversations.messages]: count(conversation.message_count),
          [m.context.compactions]: count(conversation.compactions),
          [m.conversations.started]: moment(conversation.started_at),
          [m.lastActive]: moment(conversation.last_active_at),
          [m.conversations.ended]: ended ?? <Unknown text={m.conversations.noEnd} />,
          [m.conversations.folder]: cwd && <code>{cwd}</code>,
          [m.conversations.branch]: conversation.git_branch,
          [m.conversations.sessionIds]: <pre>{session_ids.join("\n")}</pre>,
        }}
      />
    </Panel>
  );
}
