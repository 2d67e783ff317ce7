import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import { duration } from "../../format";
import { UnfinishedCall } from "../turns";
import type { ToolCall } from "./api";
import { Child } from "./Child";
import { m } from "./messages";
import { gistOf, readable } from "./toolText";

interface Props {
  conversation: Schemas["ConversationDetail"];
  call: ToolCall;
  result?: string;
  open: boolean;
  isUndone: boolean;
  rest: ReactNode;
}

export function ToolLine({ conversation, call, result, open, isUndone, rest }: Props) {
  const [isOpen, setOpen] = useState(open);
  const subagents = conversation.children.filter(({ id }) => call.subagent_ids.includes(id));
  return (
    <>
      <details
        className="tool fold"
        open={isOpen}
        onToggle={(event) => setOpen(event.currentTarget.open)}
      >
        <summary>
          <code>{call.name ?? m.transcript.roles.tool}</code>
          {isUndone && <Badge>{m.transcript.undone}</Badge>}
          <span className="gist">{gistOf(call.arguments)}</span>
          {call.error && <span className="gist why">{call.error}</span>}
          <Outcome call={call} />
        </summary>
        {isOpen && (
          <div>
            {call.arguments && <pre>{readable(call.arguments)}</pre>}
            {result !== undefined && <pre>{readable(result) || m.transcript.emptyResult}</pre>}
            {rest}
          </div>
        )}
      </details>
      {subagents.map((subagent) => (
        <div key={subagent.id} className="subagent">
          <Child conversation={subagent} />
        </div>
      ))}
    </>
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
