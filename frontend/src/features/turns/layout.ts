import type { Step } from "./api";

export interface Bar {
  step: Step;
  /** This stays the same while the turn grows. */
  key: string;
  /** A subagent's steps are one deeper than the subagent, and an approval than its tool. */
  depth: number;
  /** This is a tool that has not begun its work, since it waits for an approval. */
  isHeldUp: boolean;
  /** The step belongs to this subagent's conversation, and otherwise to the turn's own. */
  subagentId: string | null;
  /** This counts from the start of the turn, and is null where either start is unknown. */
  startS: number | null;
}

function isApprovalOf(tool: Step | undefined, approval: Step | undefined): boolean {
  return tool?.kind === "tool" && approval?.kind === "approval";
}

/** Lists the steps with those of each subagent under it, and finds the time that holds them all. */
export function layOut(steps: Step[], startedAt: string | null, durationS: number | null) {
  const flatten = (own: Step[], depth: number, subagentId: string | null): Bar[] =>
    own.flatMap((step, place) => {
      const startMs = Date.parse(step.started_at ?? "") - Date.parse(startedAt ?? "");
      const startS = Number.isNaN(startMs) ? null : Math.max(startMs / 1000, 0);
      const key = `${subagentId}/${depth}/${place}`;
      const next = own[place + 1];
      const isHeldUp = isApprovalOf(step, next) && next?.status === "running";
      const inside = flatten(step.steps, depth + 1, step.conversation_id);
      return [
        {
          step,
          key,
          depth: depth + Number(isApprovalOf(own[place - 1], step)),
          isHeldUp,
          subagentId,
          startS,
        },
        ...inside.map((bar) => ({ ...bar, key: `${place}/${bar.key}` })),
      ];
    });
  const bars = flatten(steps, 0, null);
  const ends = bars.map(({ step, startS }) =>
    startS === null ? 0 : startS + (step.duration_s ?? 0),
  );
  return { bars, spanS: Math.max(durationS ?? 0, ...ends) };
}

const TICK_GAPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const MOST_TICKS = 4;

/** Returns round times for the axis, from 0. The last one leaves room for its label. */
export function ticks(spanS: number): number[] {
  const least = spanS / MOST_TICKS;
  const gap = TICK_GAPS_S.find((each) => each >= least) ?? Math.ceil(least / 3600) * 3600;
  return Array.from({ length: Math.ceil((spanS * 0.85) / gap) }, (_, place) => place * gap);
}
