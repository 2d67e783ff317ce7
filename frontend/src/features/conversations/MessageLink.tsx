import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import type { Conversation, View } from "./api";
import { useConversationHref } from "./conversationParts";
import { speaker } from "./speaker";

interface Props {
  conversation: Conversation;
  message: Schemas["MessageWeight"];
  view?: View;
}

/** Leads to a message, by default in the model's view. */
export function MessageLink({ conversation, message, view = "context" }: Props) {
  const href = useConversationHref()(conversation, { view, message: message.id });
  return (
    <Link className="gist" href={href}>
      {message.tool && !message.label ? <code>{message.tool}</code> : <b>{speaker(message)}</b>}{" "}
      <span className="muted">{message.preview}</span>
    </Link>
  );
}
