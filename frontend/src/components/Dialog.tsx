import { type ReactNode, useLayoutEffect, useRef } from "react";

interface Props {
  label: string;
  onClose: () => void;
  children: ReactNode;
}

/** The browser keeps the focus inside, closes it on Escape, and gives the focus back. */
export function Dialog({ label, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={label} closedby="any" onClose={onClose}>
      {children}
    </dialog>
  );
}
