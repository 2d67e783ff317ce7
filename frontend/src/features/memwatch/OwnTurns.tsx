import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import type { ChartMark } from "../../charts/marks";
import { Problems } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { dotted, megabytes, moment, shortened } from "../../format";
import { useConversationHref } from "../conversations";
import { m } from "./messages";

type Page = Schemas["OwnTurnPage"];

const MOST_ROWS = 5;
const words = m.processes.turns;

function growth(kb: number | null): string | null {
  return kb === null ? null : (kb < 0 ? "−" : "+") + megabytes(Math.abs(kb));
}

export function turnMarks(page: Page | undefined): ChartMark[] {
  return (page?.items ?? []).map(({ t, prompt, growth_kb }) => ({
    x: t,
    label: words.mark,
    detail: dotted([prompt && shortened(prompt), growth(growth_kb)]),
  }));
}

/** Lists the turns in which the process grew most. */
export function OwnTurns({ page }: { page: Page }) {
  const href = useConversationHref();
  if (!page.total && !page.unsure) return null;
  const heaviest = page.items
    .toSorted((a, b) => (b.growth_kb ?? -1e12) - (a.growth_kb ?? -1e12))
    .slice(0, MOST_ROWS);
  const notes = [
    page.truncated ? words.newest(page.total) : words.total(page.total),
    page.unsure > 0 && words.unsure(page.unsure),
  ];
  return (
    <Panel title={words.title} note={notes.filter(Boolean).join(" ")}>
      <Problems problems={page.problems} />
      <ul className="rows own-turns">
        {heaviest.map(({ turn_id, t, profile, conversation_id, prompt, growth_kb }) => (
          <li key={turn_id}>
            <b>{growth(growth_kb) ?? m.unknown}</b>
            <Link
              className="clamp"
              href={href({ id: conversation_id, profile }, { turn: turn_id })}
            >
              {prompt || words.mark}
            </Link>
            <span className="muted wide-only">{moment(t * 1000)}</span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
