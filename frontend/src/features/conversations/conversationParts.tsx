import { useItemHref } from "../../url";
import "./conversationParts.css";
import { Link } from "wouter";
import type { Query } from "../../api/client";
import { Badge, ProfileTag } from "../../components/Badge";
import { Meter, Unknown } from "../../components/figures";
import { count, tokens } from "../../format";
import type { Address, Conversation } from "./api";
import { m } from "./messages";

type Named = Pick<Conversation, "id" | "profile" | "title" | "preview">;

export function conversationName({ title, preview, id }: Named): string {
  return title ?? preview ?? id;
}

export function useConversationHref(): (of: Address, query?: Query) => string {
  return useItemHref("conversations");
}

export function ConversationLink({ conversation }: { conversation: Named }) {
  return (
    <Link className="name" href={useConversationHref()(conversation)}>
      {conversationName(conversation)}
    </Link>
  );
}

export function ConversationBadges({ conversation }: { conversation: Conversation }) {
  const { profile, running_evidence: evidence, relation, archived, kept_transcript } = conversation;
  return (
    <>
      <ProfileTag profile={profile} />
      {evidence && (
        <Badge tone="accent" title={m.conversations.evidence[evidence]}>
          {m.conversations.running}
        </Badge>
      )}
      {relation !== "root" && <Badge>{m.conversations.relations[relation]}</Badge>}
      {archived && <Badge>{m.archived}</Badge>}
      {kept_transcript && <Badge>{m.removed.badges[kept_transcript]}</Badge>}
    </>
  );
}

/** A leading "~" marks an estimate. */
export function contextSize({ context_tokens: size, context_source }: Conversation): string {
  return (context_source === "estimated" ? "~" : "") + tokens(size);
}

/** Compares the prompt's size with the point where it is compacted, or else with the window. */
export function ContextBar({ conversation }: { conversation: Conversation }) {
  const href = useConversationHref()(conversation, { tab: "context" });
  const { context_tokens: size, threshold_tokens: threshold, window_tokens } = conversation;
  if (size === null) return <Unknown />;
  const limit = threshold ?? window_tokens;
  const isOver = limit !== null && size > limit;
  const title = threshold
    ? m.context.compactsAt(count(threshold))
    : limit
      ? m.context.windowOf(count(limit))
      : m.context.noWindow;
  return (
    <Link className="context-bar" href={href} title={title}>
      <span className={isOver ? "trouble" : undefined}>
        {contextSize(conversation)}
        {limit && (
          <span className={isOver ? undefined : "faint"}>
            {isOver ? m.context.over(tokens(limit)) : m.context.of(tokens(limit))}
          </span>
        )}
      </span>
      {limit && <Meter share={size / limit} tone={isOver ? "warning" : "accent"} />}
    </Link>
  );
}
