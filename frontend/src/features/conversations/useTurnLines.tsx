import { useRef, useState } from "react";
import { useApi } from "../../api/useApi";
import { type Turn, TurnLine, turnsApi } from "../turns";
import type { Conversation, Message } from "./api";
import { m } from "./messages";
import type { Stretch } from "./stretch";

interface Options {
  /** This is undefined where no turns are shown. */
  conversation: Conversation | undefined;
  stretch: Stretch;
  /** This turn starts open, and is brought into view if the link leads to nothing else. */
  linkedId: string | undefined;
  isAtLinked: boolean;
  onToggle: (isOpen: boolean) => void;
}

/** Fetches the turns that begin in a stretch of the history, and draws each one's line. */
export function useTurnLines({ conversation, stretch, linkedId, isAtLinked, onToggle }: Options) {
  const { offset, limit } = stretch;
  const own = conversation && { conversation: conversation.id, profile: conversation.profile };
  const near = { min_position: offset, max_position: offset + limit, limit: 2 * limit };
  const turns = useApi(own && turnsApi.list({ ...own, ...near })).data?.items ?? [];
  // A row is unmounted when it scrolls away, so what was opened is remembered here.
  const [opened, setOpened] = useState<Record<string, boolean>>({ [linkedId ?? ""]: true });
  const toReveal = useRef(isAtLinked ? linkedId : undefined);

  const toggle = ({ id }: Turn, isOpen: boolean) => {
    setOpened((others) => ({ ...others, [id]: isOpen }));
    toReveal.current = isOpen ? id : undefined;
    onToggle(isOpen);
  };
  const reveal = ({ id }: Turn, line: Element) => {
    if (toReveal.current !== id) return;
    toReveal.current = undefined;
    line.scrollIntoView({ block: "nearest" });
  };
  const line = (turn: Turn) => (
    <TurnLine
      key={turn.id}
      turn={turn}
      isOpen={opened[turn.id] ?? false}
      onToggle={(isOpen) => toggle(turn, isOpen)}
      onDrawn={(element) => reveal(turn, element)}
    />
  );
  return {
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
