import { Link } from "wouter";
import type { Query } from "../api/client";
import type { Address, Conversation } from "../api/conversations";
import { count, tokens } from "../format";
import { m } from "../messages";
import { itemPath, useHref } from "../url";
import { Badge, ProfileTag } from "./Badge";
import { Meter, Unknown } from "./figures";

type Named = Pick<Conversation, "id" | "profile" | "title" | "preview">;

export function conversationName({ title, preview, id }: Named): string {
  return title ?? preview ?? id;
}

export function useConversationHref(): (of: Address, query?: Query) => string {
  const href = useHref();
  return ({ id, profile }, query) => href(itemPath("conversations", id), { of: profile, ...query });
}

export function ConversationLink({ conversation }: { conversation: Named }) {
  return (
    <Link className="name" href={useConversationHref()(conversation)}>
      {conversationName(conversation)}
    </Link>
  );
}

export function ConversationBadges({ conversation }: { conversation: Conversation }) {
  const { profile, running_evidence: evidence, relation, archived } = conversation;
  return (
    <>
      <ProfileTag profile={profile} />
      {evidence && (
        <Badge tone="accent" title={m.sessions.evidence[evidence]}>
          {m.sessions.running}
        </Badge>
      )}
      {relation !== "root" && <Badge>{m.sessions.relations[relation]}</Badge>}
      {archived && <Badge>{m.sessions.archived}</Badge>}
    </>
  );
}

/** A leading "~" marks an estimate. */
export function contextSize({ context_tokens: size, context_source }: Conversation): string {
  return (context_source === "estimated" ? "~" : "") + tokens(size);
}

/** The prompt against the point where it is compacted, or else against the window. */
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
