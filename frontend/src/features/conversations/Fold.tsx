import { createContext, type ReactNode, useContext, useState } from "react";

/** Remembers what is open, since a row goes when it scrolls away, and a call moves to its result. */
export const OpenFolds = createContext(new Map<string, boolean>());

interface Props {
  id: string;
  className: string;
  startsOpen: boolean;
  summary: ReactNode;
  children: ReactNode;
}

export function Fold({ id, className, startsOpen, summary, children }: Props) {
  const remembered = useContext(OpenFolds);
  const [chosen, setOpen] = useState(remembered.get(id));
  const isOpen = chosen ?? startsOpen;
  return (
    <details
      className={className}
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => {
        remembered.set(id, open);
        setOpen(open);
      }}
    >
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
