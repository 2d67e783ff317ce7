import type { Turn } from "./api";
import { m } from "./messages";
import { Duration, StateBadge, TimeSplit, TurnCost } from "./turnParts";
import { Waterfall } from "./Waterfall";

interface Props {
  turn: Turn;
  isOpen: boolean;
  onToggle: (isOpen: boolean) => void;
}

/** Shows a turn's duration and cost in its transcript, and opens into its waterfall. */
export function TurnLine({ turn, isOpen, onToggle }: Props) {
  return (
    <details
      className="timing fold"
      open={isOpen}
      onToggle={(event) => onToggle(event.currentTarget.open)}
    >
      <summary>
        <b>{turn.duration_s === null ? m.turns.noDuration : <Duration turn={turn} />}</b>
        {turn.cost_usd === null ? m.turns.noCost : <TurnCost turn={turn} />}
        <StateBadge turn={turn} />
        <TimeSplit turn={turn} />
      </summary>
      {isOpen && <Waterfall turn={turn} />}
    </details>
  );
}
