import { useEffect } from "react";
import { Dialog } from "../../components/Dialog";
import { m } from "../../messages";
import { Palette } from "./Palette";
import { stepThroughRows } from "./rows";

export type DialogName = "palette" | "keys";

interface Props {
  dialog: DialogName | undefined;
  onDialog: (dialog: DialogName | undefined) => void;
}

export function Shortcuts({ dialog, onDialog }: Props) {
  useEffect(() => {
    const plainKeys: Record<string, () => void> = {
      j: () => stepThroughRows(1),
      k: () => stepThroughRows(-1),
      "/": () => document.querySelector<HTMLElement>("search input")?.focus(),
      "?": () => onDialog("keys"),
    };
    const actionOf = ({ key, ctrlKey, metaKey, altKey, target }: KeyboardEvent) => {
      if (ctrlKey || metaKey) return /^k$/i.test(key) ? () => onDialog("palette") : undefined;
      const isTyping = (target as Element).closest("input, select, textarea, dialog");
      return altKey || isTyping ? undefined : plainKeys[key];
    };
    const listen = (event: KeyboardEvent) => {
      const action = actionOf(event);
      if (action) event.preventDefault();
      action?.();
    };
    document.addEventListener("keydown", listen);
    return () => document.removeEventListener("keydown", listen);
  }, [onDialog]);

  const close = () => onDialog(undefined);
  if (!dialog) return null;
  return dialog === "palette" ? <Palette onClose={close} /> : <KeyList onClose={close} />;
}

function KeyList({ onClose }: { onClose: () => void }) {
  return (
    <Dialog label={m.keys.title} onClose={onClose}>
      <h2>{m.keys.title}</h2>
      <dl className="facts">
        {Object.entries(m.keys.meanings).map(([key, meaning]) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
