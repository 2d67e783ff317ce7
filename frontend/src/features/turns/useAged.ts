import { useMemo } from "react";
import { useNow } from "../../useNow";
import type { Step, Turn } from "./api";
import { aged } from "./timeParts";

const IDLE_TICK_MS = 3_600_000;

/** Lets a turn's times run on between answers. The browser's clock need not match the server's. */
export function useAged<T extends Turn & { steps?: Step[] }>(turn: T, everyMs = 1000): T {
  const isLive = turn.waiting_on || turn.steps?.some(({ status }) => status === "running");
  const answer = useMemo(() => ({ turn, receivedAt: Date.now() }), [turn]);
  const now = useNow(isLive ? everyMs : IDLE_TICK_MS);
  return isLive ? aged(turn, (now - answer.receivedAt) / 1000) : turn;
}
