import { Link } from "wouter";
import { Badge, type Tone } from "../../components/Badge";
import { Cost, Unknown } from "../../components/figures";
import { duration, fineDuration } from "../../format";
import { useItemHref } from "../../url";
import type { Step, Turn } from "./api";
import { m } from "./messages";
import { PARTS, partOf } from "./timeParts";
import "./turns.css";
import { useAged } from "./useAged";

const TONES: Record<Turn["state"], Tone> = {
  running: "accent",
  waiting_for_user: "warning",
  stalled: "critical",
  completed: "plain",
  interrupted: "plain",
  failed: "critical",
};

/** Makes links that open a turn's waterfall in its transcript. */
export function useTurnHref(): (turn: Turn) => string {
  const href = useItemHref("conversations");
  return ({ id, conversation_id, profile }) => href({ id: conversation_id, profile }, { turn: id });
}

/** Most turns complete, so only the other states are named. */
export function StateBadge({ turn: { state } }: { turn: Turn }) {
  return state === "completed" ? null : <Badge tone={TONES[state]}>{m.turns.states[state]}</Badge>;
}

export function Duration({ turn }: { turn: Turn }) {
  const { duration_s: seconds, waiting_on } = useAged(turn);
  if (seconds === null) return <Unknown />;
  return (waiting_on ? duration : fineDuration)(seconds);
}

export function TurnCost({ turn }: { turn: Turn }) {
  return (
    <span title={m.turns.ownCost}>
      <Cost usage={turn} />
    </span>
  );
}

/** Draws where the time went, and names each part. The unfilled rest is Hermes's own work. */
export function TimeSplit({ turn: answered }: { turn: Turn }) {
  const turn = useAged(answered);
  const parts = PARTS.map((part) => ({ part, seconds: turn[`${part}_s`] }));
  const shown = parts.filter(({ seconds }) => seconds !== 0);
  if (!turn.timed_by || !shown.length) return null;
  const known = shown.reduce((sum, { seconds }) => sum + (seconds ?? 0), 0);
  const whole = Math.max(turn.duration_s ?? 0, known);
  return (
    <span className="time-split">
      <span className="split-bar" aria-hidden="true">
        {shown.map(({ part, seconds }) =>
          seconds ? (
            <i key={part} data-part={part} style={{ width: `${(seconds / whole) * 100}%` }} />
          ) : null,
        )}
      </span>
      {shown.map(({ part, seconds }) => (
        <span key={part} className="split-part" data-part={part}>
          {m.turns.parts[part]} {seconds === null ? m.unknown : fineDuration(seconds)}
        </span>
      ))}
    </span>
  );
}

/** Says what a turn in progress waits on and for how long, and links to its waterfall. */
export function WaitingOn({ turn }: { turn: Turn }) {
  const [step, href] = [useAged(turn).waiting_on, useTurnHref()];
  if (!step) return null;
  return (
    <Link className="waiting-on" href={href(turn)} title={step.detail ?? undefined}>
      {turn.state !== "running" && <StateBadge turn={turn} />}
      <Awaited step={step} />
      {step.detail && <span className="gist">{step.detail}</span>}
      {step.duration_s !== null && <span>{m.turns.soFar(duration(step.duration_s))}</span>}
    </Link>
  );
}

function Awaited({ step }: { step: Step }) {
  const part = partOf(step);
  if (part === "tool" && step.name) return <code className="branch">{step.name}</code>;
  const isQuestion = part === "waiting" && step.kind === "tool";
  return <span>{m.turns.awaited[isQuestion ? "question" : step.kind]}</span>;
}
