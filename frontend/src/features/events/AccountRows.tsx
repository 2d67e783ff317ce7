import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { duration } from "../../format";
import { EventLine } from "./EventLine";
import { m } from "./messages";

type Line = Schemas["AccountLine"];

const MOST_LINES = 6;

/** Findings that are still open come last, since the page already shows them. */
export function toldLines({ lines }: Schemas["Account"], openIds: string[]): Line[] {
  const isOpen = ({ facts }: Line) => Number(openIds.includes(`${facts.finding_id}`));
  return lines
    .filter(({ kind }) => kind !== "memory_changed" && kind !== "skill_changed")
    .toSorted((a, b) => isOpen(a) - isOpen(b));
}

/** Tells a period in a few rows of a list. `href` leads to the whole of it. */
export function AccountRows({ lines, href }: { lines: Line[]; href: string }) {
  return (
    <>
      {lines.slice(0, MOST_LINES).map((line) => (
        <EventLine key={line.id} event={line} time={<Ago time={line.at} />}>
          {line.count > 1 && <span className="muted">{m.timeline.times(line.count)} </span>}
          {line.cleared_at && (
            <Badge tone="good">
              {m.timeline.clearedAfter(
                duration((Date.parse(line.cleared_at) - Date.parse(line.at)) / 1000),
              )}
            </Badge>
          )}
        </EventLine>
      ))}
      {lines.length > MOST_LINES && (
        <li>
          <Link className="link" href={href}>
            {m.timeline.more(lines.length - MOST_LINES)}
          </Link>
        </li>
      )}
    </>
  );
}
