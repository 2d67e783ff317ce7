import { type ReactNode, useState } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { fetchJson } from "../../api/client";
import type { Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import MarkdownRenderer from "../../components/MarkdownRenderer";
import { Marked } from "../../components/Marked";
import { moment } from "../../format";
import { holdsAll, holdsAny } from "../../searchWords";
import { conversationsApi, type Message, type View } from "./api";
import { useConversationHref } from "./conversationParts";
import { Fold } from "./Fold";
import { m } from "./messages";
import { speaker } from "./speaker";
import { ToolLine } from "./ToolLine";
import type { Target } from "./target";

// Parsing a longer text as Markdown would freeze the page.
const MOST_MARKDOWN_CHARS = 100_000;

interface Props {
  conversation: Schemas["ConversationDetail"];
  view: View;
  message: Message;
  /** This is given where a link leads to the message. */
  target: Target | undefined;
}

export function MessageRow({ conversation, view, message: cut, target }: Props) {
  const words = target?.words;
  const [wantsWhole, setWantsWhole] = useState(() => cut.truncated && !showsAll(cut, words ?? []));
  const url = wantsWhole ? conversationsApi.message(conversation, cut.id, view).url : null;
  const whole = useSWR<Message, Error>(url, fetchJson, { revalidateOnFocus: false });
  const message = whole.data ?? cut;
  const rest = message.truncated && (
    <button
      type="button"
      className="rest"
      aria-busy={whole.isLoading || undefined}
      onClick={() => setWantsWhole(true)}
    >
      {whole.error?.message ?? m.transcript.showWhole(message.content_chars)}
    </button>
  );
  const href = useConversationHref();
  const link = (call?: number) => (
    <Link
      className="permalink"
      title={m.transcript.link}
      href={href(conversation, { view: view === "context" ? view : null, message: cut.id, call })}
    >
      {cut.created_at ? <time dateTime={cut.created_at}>{moment(cut.created_at)}</time> : "#"}
    </Link>
  );
  const tool = { conversation, isUndone: message.state === "rewound", words: words ?? [], rest };
  if (message.tool) {
    return (
      <ToolLine
        {...tool}
        call={message.tool}
        result={message.content}
        open={Boolean(target)}
        link={link()}
      />
    );
  }
  return (
    <>
      {(message.content || message.reasoning || !message.tool_calls.length) && (
        <Turn message={message} words={words} rest={rest} link={link()} />
      )}
      {cut.tool_calls.map(
        (call, index) =>
          // An answered call is shown where its result is, so that each has one line.
          call.message_id === message.id && (
            <ToolLine
              key={call.id ?? index}
              {...tool}
              call={{ ...call, arguments: message.tool_calls[index]?.arguments ?? call.arguments }}
              open={target?.callIndex === index}
              link={link(index)}
            />
          ),
      )}
    </>
  );
}

function showsAll({ content, reasoning, tool, tool_calls }: Message, words: string[]): boolean {
  const calls = [...(tool ? [tool] : []), ...tool_calls].map(
    (call) => `${call.name} ${call.arguments}`,
  );
  // A very short word is inside too many others to tell.
  return (
    words.every((word) => word.length > 2) &&
    holdsAll([content, reasoning, ...calls].join("\n"), words)
  );
}

interface TurnProps {
  message: Message;
  /** These are given where a link leads to the message. */
  words: string[] | undefined;
  rest: ReactNode;
  link: ReactNode;
}

function Turn({ message, words, rest, link }: TurnProps) {
  const { id, role, label, state, content, reasoning, created_at, summary } = message;
  const heading = (
    <>
      <b>{speaker(message)}</b>
      {state === "rewound" && <Badge>{m.transcript.undone}</Badge>}
    </>
  );
  const body = (
    <>
      {reasoning && (
        <Fold
          id={`reasoning ${id}`}
          className="fold reasoning"
          startsOpen={holdsAny(reasoning, words ?? [])}
          summary={m.transcript.reasoning}
        >
          <Text text={reasoning} words={words} isMarkdown />
        </Fold>
      )}
      {content && (
        <Text
          text={content}
          words={words}
          isMarkdown={role === "assistant" || label === "summary"}
        />
      )}
      {rest}
    </>
  );
  if (label === null && ["user", "assistant"].includes(role)) {
    return (
      <article className={`turn ${role} ${state}`}>
        <header>
          {heading}
          {link}
        </header>
        {body}
      </article>
    );
  }
  return (
    <Fold
      id={`turn ${id}`}
      className={`turn injected fold ${state}`}
      startsOpen={words !== undefined || label === "summary"}
      summary={
        <>
          {heading}
          <span className="gist">{summary ?? content.slice(0, 200)}</span>
          {created_at && <time dateTime={created_at}>{moment(created_at)}</time>}
        </>
      }
    >
      {body}
      {link}
    </Fold>
  );
}

/** Only the model writes Markdown. What a person typed would lose characters to it. */
function Text({
  text,
  words,
  isMarkdown,
}: {
  text: string;
  words: string[] | undefined;
  isMarkdown: boolean;
}) {
  return (
    <div className="markdown">
      {isMarkdown && text.length <= MOST_MARKDOWN_CHARS ? (
        <MarkdownRenderer text={text} words={words} />
      ) : (
        <p>
          <Marked text={text} words={words ?? []} />
        </p>
      )}
    </div>
  );
}
