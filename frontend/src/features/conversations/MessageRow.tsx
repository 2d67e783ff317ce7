import { type ReactNode, useState } from "react";
import useSWR from "swr";
import { fetchJson } from "../../api/client";
import type { Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import MarkdownRenderer from "../../components/MarkdownRenderer";
import { moment } from "../../format";
import { conversationsApi, type Message, type View } from "./api";
import { m } from "./messages";
import { speaker } from "./speaker";
import { ToolLine } from "./ToolLine";

// Parsing a longer text as Markdown would freeze the page.
const MOST_MARKDOWN_CHARS = 100_000;

interface Props {
  conversation: Schemas["ConversationDetail"];
  view: View;
  message: Message;
  isTarget: boolean;
}

export function MessageRow({ conversation, view, message: cut, isTarget }: Props) {
  const [wantsWhole, setWantsWhole] = useState(false);
  const url = wantsWhole ? conversationsApi.message(conversation, cut.id, view).url : null;
  const whole = useSWR<Message, Error>(url, fetchJson, { revalidateOnFocus: false });
  const message = whole.data ?? cut;
  const rest = message.truncated && (
    <button type="button" className="rest" onClick={() => setWantsWhole(true)}>
      {whole.error?.message ?? m.transcript.showWhole(message.content_chars)}
    </button>
  );
  const tool = { conversation, open: isTarget, isUndone: message.state === "rewound", rest };
  if (message.tool) return <ToolLine {...tool} call={message.tool} result={message.content} />;
  // An answered call is shown where its result is, so that each has one line.
  const unanswered = cut.tool_calls.filter((call) => call.message_id === message.id);
  return (
    <>
      {(message.content || message.reasoning || !message.tool_calls.length) && (
        <Turn message={message} isTarget={isTarget} rest={rest} />
      )}
      {unanswered.map((call) => (
        <ToolLine key={call.id} {...tool} call={call} />
      ))}
    </>
  );
}

function Turn({
  message,
  isTarget,
  rest,
}: {
  message: Message;
  isTarget: boolean;
  rest: ReactNode;
}) {
  const { role, label, state, reasoning, created_at, summary } = message;
  const isInjected = label !== null || !["user", "assistant"].includes(role);
  const heading = (
    <>
      <b>{speaker(message)}</b>
      {state === "rewound" && <Badge>{m.transcript.undone}</Badge>}
      {isInjected && <span className="gist">{summary ?? message.content.slice(0, 200)}</span>}
      {created_at && <time dateTime={created_at}>{moment(created_at)}</time>}
    </>
  );
  const body = (
    <>
      {reasoning && (
        <details className="fold reasoning">
          <summary>{m.transcript.reasoning}</summary>
          <Text text={reasoning} />
        </details>
      )}
      {message.content && <Text text={message.content} />}
      {rest}
    </>
  );
  return isInjected ? (
    <details className={`turn injected fold ${state}`} open={isTarget || label === "summary"}>
      <summary>{heading}</summary>
      {body}
    </details>
  ) : (
    <article className={`turn ${role} ${state}`}>
      <header>{heading}</header>
      {body}
    </article>
  );
}

function Text({ text }: { text: string }) {
  return (
    <div className="markdown">
      {text.length > MOST_MARKDOWN_CHARS ? <pre>{text}</pre> : <MarkdownRenderer text={text} />}
    </div>
  );
}
