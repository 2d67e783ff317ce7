import type { Conversation } from "../../api/conversations";
import { Badge } from "../../components/Badge";
import { ConversationLink } from "../../components/conversationParts";
import { Cost } from "../../components/figures";
import { cost } from "../../format";
import { m } from "../../messages";

/** A subagent, a branch or a reset, in one line. */
export function Child({ conversation }: { conversation: Conversation }) {
  const { relation, running, subagents, tree } = conversation;
  return (
    <span className="line">
      <Badge>{m.sessions.relations[relation]}</Badge>
      <ConversationLink conversation={conversation} />
      {running && <Badge tone="accent">{m.sessions.running}</Badge>}
      <span className="muted">
        <Cost usage={conversation} />
      </span>
      {subagents > 0 && (
        <span className="faint">{m.sessions.withSubagents(subagents, cost(tree))}</span>
      )}
    </span>
  );
}
