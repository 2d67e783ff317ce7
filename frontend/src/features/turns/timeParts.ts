import type { Step, Turn } from "./api";

/** A turn's time is split into these parts. Each has one colour wherever it is drawn. */
export const PARTS = ["model", "tool", "retry", "waiting", "compaction"] as const;
export type Part = (typeof PARTS)[number];

// This tool asks the user a question, so its time is theirs.
const ASKING_TOOL = "clarify";

export function partOf({ kind, name }: Pick<Step, "kind" | "name">): Part | "subagent" {
  return kind === "approval" || (kind === "tool" && name === ASKING_TOOL) ? "waiting" : kind;
}

/** Returns a turn in progress as it stands `seconds` after the server described it. */
export function aged<T extends Turn & { steps?: Step[] }>(turn: T, seconds: number): T {
  const later = (value: number | null) => (value === null ? null : value + seconds);
  const agedStep = (step: Step): Step =>
    step.status === "running"
      ? { ...step, duration_s: later(step.duration_s), steps: step.steps.map(agedStep) }
      : step;
  // A subagent can still be at work after its parent's turn has ended.
  const steps = turn.steps?.map(agedStep);
  if (!turn.waiting_on) return { ...turn, steps };
  const part = partOf(turn.waiting_on);
  const field = `${part === "subagent" ? "tool" : part}_s` as const;
  return {
    ...turn,
    [field]: later(turn[field]),
    duration_s: later(turn.duration_s),
    waiting_on: agedStep(turn.waiting_on),
    steps,
  };
}
