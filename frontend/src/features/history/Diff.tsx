import { useState } from "react";
import type { Change } from "./api";
import { aroundDifference, counterparts } from "./differences";
import "./history.css";
import { m } from "./messages";

const FIRST_LINES = 8;
const TAGS = { added: "ins", removed: "del", kept: "span", gap: "span" } as const;

export function Diff({ change }: { change: Pick<Change, "diff" | "exact" | "truncated"> }) {
  const { diff, exact, truncated } = change;
  const [showsAll, setShowsAll] = useState(diff.length <= FIRST_LINES + 2);
  const others = counterparts(diff);
  const lines = diff.map((line, number) => ({ ...line, number, Tag: TAGS[line.kind] }));
  if (!lines.length) return exact ? null : <span className="sub">{m.changes.noText}</span>;
  return (
    <>
      <div className="diff">
        {lines.slice(0, showsAll ? undefined : FIRST_LINES).map(({ Tag, kind, text, number }) => (
          <Tag key={number} className={kind}>
            <Marked text={text} other={others.get(number)} />
          </Tag>
        ))}
        {!showsAll && (
          <button type="button" onClick={() => setShowsAll(true)}>
            {m.changes.allLines(diff.length)}
          </button>
        )}
      </div>
      {!exact && (
        <span className="sub">
          {diff.every(({ kind }) => kind === "added") ? m.changes.noEarlier : m.changes.inexact}
        </span>
      )}
      {truncated && showsAll && <span className="sub">{m.changes.truncated}</span>}
    </>
  );
}

function Marked({ text, other }: { text: string; other: string | undefined }) {
  if (other === undefined) return text;
  const [start, differing, end] = aroundDifference(text, other);
  if (!differing || differing === text) return text;
  return (
    <>
      {start}
      <mark>{differing}</mark>
      {end}
    </>
  );
}
