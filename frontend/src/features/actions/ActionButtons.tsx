import { createContext, type ReactNode, useContext, useState } from "react";
import { StatusContext } from "../../api/status";
import { ActionDialog, type Choice } from "./ActionDialog";
import type { Offer } from "./api";
import { m } from "./messages";
import "./actions.css";

const ChooseContext = createContext<(choice: Choice) => void>(() => {});

/** The dialog is held here, since the finding that opened it goes away once it is mended. */
export function ActionsProvider({ children }: { children: ReactNode }) {
  const [choice, setChoice] = useState<Choice>();
  return (
    <ChooseContext value={setChoice}>
      {children}
      {choice && <ActionDialog choice={choice} onClose={() => setChoice(undefined)} />}
    </ChooseContext>
  );
}

/** Shows nothing unless the server allows actions. `name` is that of the job. */
export function ActionButtons({ offers, name = "" }: { offers: Offer[]; name?: string }) {
  const choose = useContext(ChooseContext);
  if (!useContext(StatusContext)?.allows_actions || !offers.length) return null;
  return (
    <div className="action-buttons">
      {offers.map((offer) => (
        <button key={offer.verb} type="button" onClick={() => choose({ offer, name })}>
          {m.actions.verbs[offer.verb].button}
        </button>
      ))}
    </div>
  );
}
