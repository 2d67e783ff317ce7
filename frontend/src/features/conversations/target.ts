import type { Schemas } from "../../api/types";
import { holdsAll } from "../../searchWords";
import type { Turn } from "../turns";

/** A link makes the transcript scroll to this position, and mark the message with this id. */
export interface Target {
  position: number;
  id: number | null;
  /** Of the message's calls that have no result, only this one is opened. */
  callIndex?: number;
  /** This is the number of a compaction, where the link leads to its summary. */
  compaction?: number;
  words: string[];
}

export interface MessageAddress {
  messageId: string;
  callIndex: string | undefined;
  words: string[];
}

/** Takes the page of one message around the linked one. */
export function messageTarget(
  { items: [message], compactions }: Pick<Schemas["MessagePage"], "items" | "compactions">,
  { messageId, callIndex, words }: MessageAddress,
): Target | undefined {
  if (!message) return undefined;
  const { id, position, content, reasoning, tool_calls } = message;
  const cut = compactions.find((each) => `${each.message_id}` === messageId);
  // A summary can be merged into a message that has words of its own.
  const isInSummary =
    words.length > 0 && !holdsAll(content, words) && holdsAll(cut?.summary ?? "", words);
  if (cut && (`${id}` !== messageId || isInSummary)) {
    return { position, id: null, compaction: cut.number, words };
  }
  const place = Number(callIndex ?? (content || reasoning ? -1 : 0));
  const call = tool_calls[place];
  if (!call || call.message_id === id) return { position, id, callIndex: place, words };
  // An answered call is drawn where its result is, so a link to the call leads there.
  const earlier = tool_calls.slice(0, place).filter((each) => each.message_id !== id);
  return { position: position + earlier.length + 1, id: call.message_id, words };
}

/** A turn with no position comes after the last message, where a transcript opens anyway. */
export function turnTarget(turn: Turn | undefined): Target | undefined {
  return turn?.position == null
    ? undefined
    : { position: turn.position, id: turn.message_id, words: [] };
}
