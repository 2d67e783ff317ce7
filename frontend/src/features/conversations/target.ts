import type { Turn } from "../turns";
import type { Message } from "./api";

/** A link makes the transcript scroll to this position, and mark the message with this id. */
export interface Target {
  position: number;
  id: number | null;
}

/** An answered call is drawn where its result is, so a link to the call leads there. */
export function messageTarget(
  message: Message | undefined,
  callIndex: string | undefined,
): Target | undefined {
  if (!message) return undefined;
  const place = Number(callIndex ?? (message.content ? -1 : 0));
  const call = message.tool_calls[place];
  if (!call || call.message_id === message.id) return message;
  const earlier = message.tool_calls
    .slice(0, place)
    .filter((each) => each.message_id !== message.id);
  return { position: message.position + earlier.length + 1, id: call.message_id };
}

/** A turn with no position comes after the last message, where a transcript opens anyway. */
export function turnTarget(turn: Turn | undefined): Target | undefined {
  return turn?.position == null ? undefined : { position: turn.position, id: turn.message_id };
}
