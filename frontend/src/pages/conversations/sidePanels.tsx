// The panels beside a transcript.
import { Link } from "wouter";
import { absolute } from "../../api/client";
import { conversationApi, type View } from "../../api/conversations";
import type { Schemas } from "../../api/types";
import { ConversationLink, useConversationHref } from "../../components/conversationParts";
import { Ago, Facts, Unknown } from "../../components/figures";
import { Empty, Panel } from "../../components/Panel";
import { count, moment } from "../../format";
import { m } from "../../messages";
import { useHref } from "../../url";
import { Child } from "./Child";
import { Outcome } from "./ToolLine";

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
                <code>{call.name ?? m.unknown}</code>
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
    <Panel title={m.sessions.related}>
      <ul className="rows">
        {id && (
          <li>
            <span className="sub">{m.sessions.parents[relation]}</span>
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
  const ended = ended_at && [moment(ended_at), end_reason].filter(Boolean).join(" · ");
  const log = useHref()("/logs", { conversation: conversation.id, range: null });
  const download = (format: "markdown" | "json") => (
    <a href={absolute(conversationApi.export(conversation, { format, view }).url)} download>
      {m.transcript.formats[format]}
    </a>
  );
  return (
    <Panel title={m.sessions.facts}>
      <Facts
        facts={{
          [m.transcript.export]: (
            <span className="line downloads">
              {download("markdown")}
              {download("json")}
            </span>
          ),
          [m.logs.title]:
            conversation.origin === "hermes" ? (
              <Link className="link" href={log}>
                {m.logs.ofConversation}
              </Link>
            ) : null,
          [m.sessions.source]: conversation.source,
          [m.sessions.messages]: count(conversation.message_count),
          [m.context.compactions]: count(conversation.compactions),
          [m.sessions.started]: moment(conversation.started_at),
          [m.sessions.lastActive]: moment(conversation.last_active_at),
          [m.sessions.ended]: ended ?? <Unknown text={m.sessions.noEnd} />,
          [m.sessions.folder]: cwd && <code>{cwd}</code>,
          [m.sessions.branch]: conversation.git_branch,
          [m.sessions.sessionIds]: <pre>{session_ids.join("\n")}</pre>,
        }}
      />
    </Panel>
  );
}
