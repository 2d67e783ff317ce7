import { Badge } from "../../components/Badge";
import { Cost } from "../../components/figures";
import { cost } from "../../format";
import type { Conversation } from "./api";
import { ConversationLink } from "./conversationParts";
import { m } from "./messages";

/** Shows a subagent, a branch or a reset in one line. */
export function Child({ conversation }: { conversation: Conversation }) {
  const { relation, running, subagents, tree } = conversation;
  return (
    <span className="line">
      <Badge>{m.conversations.relations[relation]}</Badge>
      <ConversationLink conversation={conversation} />
      {running && <Badge tone="accent">{m.conversations.running}</Badge>}
      <span className="muted">
        <Cost usage={conversation} />
      </span>
      {subagents > 0 && (
        <span className="faint">{m.conversations.withSubagents(subagents, cost(tree))}</span>
      )}
    </span>
  );
}
