import { useRef } from "react";
import { lazyPart } from "../../components/lazyPage";
import type { Turn } from "./api";
import { m } from "./messages";
import { Duration, StateBadge, TimeSplit, TurnCost } from "./turnParts";

const Waterfall = lazyPart("Waterfall", () => import("./Waterfall"));

interface Props {
  turn: Turn;
  isOpen: boolean;
  onToggle: (isOpen: boolean) => void;
  /** This is called with the whole line each time that its waterfall appears. */
  onDrawn: (line: Element) => void;
}

/** Shows a turn's duration and cost in its transcript, and opens into its waterfall. */
export function TurnLine({ turn, isOpen, onToggle, onDrawn }: Props) {
  const line = useRef<HTMLDetailsElement>(null);
  return (
    <details
      ref={line}
      className="timing fold"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => open !== isOpen && onToggle(open)}
    >
      <summary>
        <b>{turn.duration_s === null ? m.turns.noDuration : <Duration turn={turn} />}</b>
        {turn.cost_usd === null ? m.turns.noCost : <TurnCost turn={turn} />}
        <StateBadge turn={turn} />
        <TimeSplit turn={turn} />
      </summary>
      {isOpen && <Waterfall turn={turn} onDrawn={() => line.current && onDrawn(line.current)} />}
    </details>
  );
}
