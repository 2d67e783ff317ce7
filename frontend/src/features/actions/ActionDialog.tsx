import { useState } from "react";
import { Refusal } from "../../api/client";
import { useApi } from "../../api/useApi";
import { Badge, type Tone } from "../../components/Badge";
import { Dialog } from "../../components/Dialog";
import { actionSentence } from "./actionSentence";
import { type Action, act, actionRequest, type Offer } from "./api";
import { m } from "./messages";

export interface Choice {
  offer: Offer;
  name: string;
}

const TONES: Record<Action["state"], Tone> = {
  running: "accent",
  succeeded: "good",
  failed: "critical",
  timed_out: "critical",
};

/** Asks for a confirmation, and then shows how the action goes. */
export function ActionDialog({ choice, onClose }: { choice: Choice; onClose: () => void }) {
  const { offer, name } = choice;
  const words = m.actions.verbs[offer.verb];
  const [isConfirmed, setConfirmed] = useState(false);
  const [answer, setAnswer] = useState<Action>();
  const [failure, setFailure] = useState<Error>();
  const later = useApi(answer?.state === "running" ? actionRequest(answer.id, {}) : undefined);
  const action = later.data ?? answer;
  const error = failure ?? (later.error instanceof Refusal ? later.error : undefined);
  const confirm = () => {
    setConfirmed(true);
    act(offer).then(setAnswer, setFailure);
  };
  return (
    <Dialog label={words.question(name)} onClose={onClose}>
      <div className="action-dialog">
        <h2>{words.question(name)}</h2>
        {offer.profile !== "default" && <p>{m.actions.inProfile(offer.profile)}</p>}
        <div role="status">
          {!isConfirmed ? (
            <p className="muted">{words.effect}</p>
          ) : error ? (
            <p className="trouble">{error instanceof Refusal ? error.message : m.actions.lost}</p>
          ) : (
            <Progress choice={choice} action={action} />
          )}
        </div>
        <div className="action-buttons">
          {/* This comes first, so that it has the focus and a stray Enter does nothing. */}
          <button type="button" onClick={(event) => event.currentTarget.closest("dialog")?.close()}>
            {isConfirmed ? m.actions.close : m.actions.cancel}
          </button>
          {/* It stays in its place, or the second tap of two would land on Close. */}
          <button type="button" className="confirm" disabled={isConfirmed} onClick={confirm}>
            {words.button}
          </button>
        </div>
      </div>
    </Dialog>
  );
}

function Progress({ choice, action }: { choice: Choice; action: Action | undefined }) {
  const state = action?.state ?? "running";
  return (
    <>
      <p>
        <Badge tone={TONES[state]}>{m.actions.states[state]}</Badge>{" "}
        {state === "running"
          ? m.actions.goesOn
          : actionSentence(choice.offer.verb, state, choice.name)}
      </p>
      {action && <pre>{`$ ${action.command}\n${action.output}`}</pre>}
      {action?.became_gateway && <p className="muted">{m.actions.becameGateway}</p>}
    </>
  );
}
