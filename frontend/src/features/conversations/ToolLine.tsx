import type { ReactNode } from "react";
import type { Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Marked } from "../../components/Marked";
import { duration } from "../../format";
import { holdsAny } from "../../searchWords";
import { UnfinishedCall } from "../turns";
import type { ToolCall } from "./api";
import { Child } from "./Child";
import { Fold } from "./Fold";
import { m } from "./messages";
import { gistOf, readable } from "./toolText";

interface Props {
  conversation: Schemas["ConversationDetail"];
  call: ToolCall;
  result?: string;
  open: boolean;
  isUndone: boolean;
  words: string[];
  rest: ReactNode;
  link: ReactNode;
}

export function ToolLine({ conversation, call, result, open, isUndone, words, rest, link }: Props) {
  const subagents = conversation.children.filter(({ id }) => call.subagent_ids.includes(id));
  return (
    <>
      <Fold
        id={`${call.id ?? call.arguments.slice(0, 200)}/${call.called_at}`}
        className="tool fold"
        startsOpen={open}
        summary={
          <>
            <code>
              <Marked text={call.name ?? m.transcript.roles.tool} words={words} />
            </code>
            {isUndone && <Badge>{m.transcript.undone}</Badge>}
            <span className="gist">{gistOf(call.arguments)}</span>
            {call.error && <span className="gist why">{call.error}</span>}
            <Outcome call={call} />
          </>
        }
      >
        <div>
          {call.arguments && <ToolText text={call.arguments} words={words} />}
          {result !== undefined && (
            <ToolText text={result || m.transcript.emptyResult} words={words} />
          )}
          {rest}
          {link}
        </div>
      </Fold>
      {subagents.map((subagent) => (
        <div key={subagent.id} className="subagent">
          <Child conversation={subagent} />
        </div>
      ))}
    </>
  );
}

function ToolText({ text, words }: { text: string; words: string[] }) {
  const shown = readable(text);
  // The words can include JSON's own punctuation.
  const losesWords = !holdsAny(shown, words) && holdsAny(text, words);
  return (
    <pre>
      <Marked text={losesWords ? text : shown} words={words} />
    </pre>
  );
}

export function Outcome({ call }: { call: ToolCall }) {
  const { status, duration_s: seconds } = call;
  if (status === "running") return <UnfinishedCall messageId={call.message_id} />;
  return (
    <span className={`outcome ${status}-status`}>
      {m.transcript.statuses[status]}
      {seconds !== null && seconds >= 1 && ` · ${duration(seconds)}`}
    </span>
  );
}
