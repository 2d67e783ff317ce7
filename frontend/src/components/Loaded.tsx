import type { ReactNode } from "react";
import { Refusal } from "../api/client";
import type { Problem } from "../api/types";
import type { Answer } from "../api/useApi";
import { fromNow } from "../format";
import { m } from "../messages";
import { Empty } from "./Panel";

interface Props<T> {
  answer: Answer<T>;
  children: (data: T) => ReactNode;
}

/** Draws an answer under its problems. While the server is away, the last one stays. */
export function Loaded<T extends object>({ answer: { data, error }, children }: Props<T>) {
  if (data) {
    return (
      <>
        {"problems" in data && <Problems problems={data.problems as Problem[]} />}
        {children(data)}
      </>
    );
  }
  if (!error) return <p className="empty loading">{m.loading}</p>;
  return (
    <p className="notice warning" role="alert">
      {error instanceof Refusal ? error.message : m.shell.unreachable}
    </p>
  );
}

export function Problems({ problems }: { problems: Problem[] }) {
  return problems.map(({ source, message, kind, last_good_at }) => (
    <p
      key={source + message}
      className={["missing", "partial"].includes(kind) ? "notice" : "notice warning"}
    >
      <code>{source}</code> {message}{" "}
      {last_good_at && m.shell.lastGood(fromNow(last_good_at, Date.now()))}
    </p>
  ));
}

interface NothingProps {
  page: { problems: Problem[] };
  filtered?: boolean;
  children: string;
}

/** Stands in for a list with no rows. A damaged source must never look empty. */
export function Nothing({ page, filtered, children }: NothingProps) {
  const damaged = page.problems.some(({ kind }) => kind !== "missing" && kind !== "partial");
  return <Empty>{filtered ? m.noMatch : damaged ? m.unreadable : children}</Empty>;
}
