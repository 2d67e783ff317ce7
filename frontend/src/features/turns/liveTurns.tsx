import { createContext, type ReactNode, useContext } from "react";
import { useApi } from "../../api/useApi";
import { LIVE_STATES, type Turn, turnsApi } from "./api";
import { m } from "./messages";

export const LiveTurnsContext = createContext<Turn[]>([]);

interface Props {
  profile: string | null | undefined;
  conversation?: string;
  /** Nothing is fetched unless something on the page is running. */
  isNeeded: boolean;
  children: ReactNode;
}

/** Fetches the turns in progress once, for all the parts of a page that need them. */
export function LiveTurns({ isNeeded, children, ...query }: Props) {
  const page = useApi(isNeeded ? turnsApi.list({ ...query, state: LIVE_STATES }) : undefined).data;
  return <LiveTurnsContext value={(isNeeded && page?.items) || []}>{children}</LiveTurnsContext>;
}

interface CallProps {
  messageId: number | null;
  /** This is needed on a page that shows several profiles, since their ids overlap. */
  profile?: string;
}

/** Words the outcome of a call that has no result yet. Only its turn knows if it waits for you. */
export function UnfinishedCall({ messageId, profile }: CallProps) {
  const waitsForUser = useContext(LiveTurnsContext).some(
    (turn) =>
      turn.state === "waiting_for_user" &&
      turn.waiting_on?.message_id === messageId &&
      turn.profile === (profile ?? turn.profile),
  );
  return waitsForUser ? (
    <span className="outcome trouble">{m.turns.statuses.waiting}</span>
  ) : (
    <span className="outcome running-status">{m.turns.statuses.running}</span>
  );
}
