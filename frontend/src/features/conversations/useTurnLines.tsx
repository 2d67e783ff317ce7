import { useState } from "react";
import { useApi } from "../../api/useApi";
import { LIVE_STATES, type Turn, TurnLine, turnsApi } from "../turns";
import type { Conversation, Message } from "./api";
import { m } from "./messages";
import type { Stretch } from "./stretch";

/** Fetches the turns that begin in a stretch of the history, and draws each one's line. */
export function useTurnLines(
  conversation: Conversation | undefined,
  { offset, limit }: Stretch,
  linkedId: string | undefined,
) {
  const own = conversation && { conversation: conversation.id, profile: conversation.profile };
  const near = { min_position: offset, max_position: offset + limit, limit: 2 * limit };
  const turns = useApi(own && turnsApi.list({ ...own, ...near })).data?.items ?? [];
  // A long turn began before the stretch, so the one in progress is asked for apart.
  const isRunning = conversation?.running;
  const live = useApi(isRunning ? turnsApi.list({ ...own, state: LIVE_STATES }) : undefined);
  // A row is unmounted when it scrolls away, so what was opened is remembered here.
  const [opened, setOpened] = useState<Record<string, boolean>>({ [linkedId ?? ""]: true });

  const line = (turn: Turn) => (
    <TurnLine
      key={turn.id}
      turn={turn}
      isOpen={opened[turn.id] ?? false}
      onToggle={(isOpen) => setOpened((others) => ({ ...others, [turn.id]: isOpen }))}
    />
  );
  return {
    live: isRunning ? live.data?.items[0] : undefined,
    /** Draws the line of the turn that this message began. */
    under: ({ id, role }: Message) => {
      const lines = turns.filter(({ message_id }) => message_id === id).map(line);
      return own && role === "user" ? <div className="turn-slot">{lines}</div> : lines;
    },
    /** Draws the turns whose prompt is not stored, before a message or else after the last one. */
    withoutPrompt: (position: number | null) =>
      turns
        .filter((turn) => turn.message_id === null && turn.position === position)
        .reverse()
        .map((turn) => (
          <div key={turn.id}>
            <p className="turn injected muted">
              {m.transcript.unsavedPrompt} {turn.prompt}
            </p>
            {line(turn)}
          </div>
        )),
  };
}
