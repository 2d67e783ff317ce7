import { useEffect, useEffectEvent } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Loaded } from "../../components/Loaded";
import { dollars, dotted, fineDuration, nameIn, tokens } from "../../format";
import { useItemHref } from "../../url";
import { describeMiss } from "../bill";
import { type Step, type Turn, turnsApi } from "./api";
import { type Bar, layOut, ticks } from "./layout";
import { m } from "./messages";
import { ApprovalHint, mayAwaitApproval, PluginNote } from "./PluginNote";
import { partOf } from "./timeParts";
import { useTurnHref } from "./turnParts";
import { useAged } from "./useAged";

const GROWS_EVERY_MS = 200;

export function Waterfall({ turn, onDrawn }: { turn: Turn; onDrawn: () => void }) {
  const answer = useApi(turnsApi.one(turn.id, { profile: turn.profile }));
  const isLoaded = answer.data !== undefined;
  const tellDrawn = useEffectEvent(onDrawn);
  useEffect(() => {
    if (isLoaded) tellDrawn();
  }, [isLoaded]);
  return (
    <div className="waterfall">
      <Loaded answer={answer}>{(detail) => <Steps turn={detail} />}</Loaded>
    </div>
  );
}

function Steps({ turn }: { turn: Schemas["TurnDetail"] }) {
  const { steps, started_at, duration_s } = useAged(turn, GROWS_EVERY_MS);
  const { bars, spanS } = layOut(steps, started_at, duration_s);
  const share = (seconds: number) => `${(seconds / (spanS || 1)) * 100}%`;
  const href = useTurnHref();
  return (
    <>
      {bars.length > 0 && (
        <div className="step" aria-hidden="true">
          <span className="axis">
            {ticks(spanS).map((seconds) => (
              <span key={seconds} style={{ left: share(seconds) }}>
                {fineDuration(seconds)}
              </span>
            ))}
          </span>
        </div>
      )}
      <ol aria-label={m.turns.steps}>
        {bars.map((bar) => (
          <StepRow key={bar.key} bar={bar} turn={turn} share={share} />
        ))}
      </ol>
      {turn.reason && (
        <p>
          {m.turns.ended} <code>{turn.reason}</code>
        </p>
      )}
      {turn.state === "interrupted" && !turn.ended_at && <p>{m.turns.noEnd}</p>}
      <p className="spread">
        <Evidence turn={turn} />
        <Link className="link" href={href(turn)}>
          {m.turns.link}
        </Link>
      </p>
    </>
  );
}

function Evidence({ turn }: { turn: Turn }) {
  if (mayAwaitApproval(turn)) return <ApprovalHint />;
  if (turn.timed_by === "log" && turn.waiting_s === null) {
    return <PluginNote>{m.turns.plugin.splitsWait}</PluginNote>;
  }
  return <span>{m.turns.timedBy[turn.timed_by ?? "nothing"]}</span>;
}

interface RowProps {
  bar: Bar;
  turn: Turn;
  share: (seconds: number) => string;
}

function StepRow({ bar: { step, depth, subagentId, startS, isHeldUp }, turn, share }: RowProps) {
  const href = useItemHref("conversations");
  const id = step.conversation_id ?? subagentId ?? turn.conversation_id;
  const query = {
    message: step.message_id,
    call: step.call_index,
    turn: id === turn.conversation_id ? turn.id : null,
  };
  const [title, detail] = wordsOf(step);
  const label = (
    <>
      {step.kind === "tool" ? <code>{title}</code> : <span>{title}</span>}
      <span className="gist">{detail}</span>
    </>
  );
  const shared = { className: "step-name", style: { paddingLeft: depth * 14 }, title: detail };
  return (
    <li className="step" data-depth={depth}>
      {step.message_id || step.conversation_id ? (
        <Link {...shared} href={href({ id, profile: turn.profile }, query)}>
          {label}
        </Link>
      ) : (
        <span {...shared}>{label}</span>
      )}
      <span className="track" aria-hidden="true">
        {startS !== null && (
          <i
            data-part={partOf(step)}
            style={{ left: share(startS), width: share(step.duration_s ?? 0) }}
          />
        )}
      </span>
      <span className={`outcome ${step.status}-status`}>
        {dotted([
          isHeldUp ? m.turns.statuses.waiting : statusOf(step),
          step.duration_s !== null && fineDuration(step.duration_s),
        ]) || m.turns.untimed}
      </span>
      {step.cache_miss && (
        <span className="cache-miss" style={{ paddingLeft: depth * 14 }}>
          {m.turns.cacheMiss(describeMiss(step.cache_miss))}
        </span>
      )}
    </li>
  );
}

function wordsOf(step: Step): [title: string, detail: string] {
  const { kind, name, detail, error, cost_usd, prompt_tokens, output_tokens } = step;
  if (kind === "tool") return [name ?? m.turns.kinds.tool, dotted([detail, error])];
  const cost = cost_usd !== null && dollars(cost_usd);
  const size = prompt_tokens !== null && m.turns.size(tokens(prompt_tokens), tokens(output_tokens));
  const about = {
    model: [cost, size, name],
    retry: [detail ?? name],
    approval: [detail],
    compaction: [],
    subagent: [cost, name],
  };
  return [m.turns.kinds[kind], dotted(about[kind])];
}

function statusOf({ kind, name, status, error, duration_s }: Step): string | false {
  if (kind === "approval" && name) return nameIn(m.turns.approvals, name);
  // A step that never ended has not failed by itself.
  if (status === "error" && !error && duration_s === null) return m.turns.statuses.no_result;
  if (status === "running" && partOf({ kind, name }) === "waiting") return m.turns.statuses.waiting;
  return status !== "ok" && m.turns.statuses[status];
}
