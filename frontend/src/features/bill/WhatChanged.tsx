import { Link } from "wouter";
import { queryString } from "../../api/client";
import type { Schemas } from "../../api/types";
import { ProfileTag } from "../../components/Badge";
import { Panel } from "../../components/Panel";
import { dollars, listed, moment, signedDollars } from "../../format";
import { m } from "./messages";
import { describeChange } from "./wording";
import "./bill.css";

type Page = Schemas["CostChangePage"];

const CENT = 0.005;
const AROUND_MS = 3 * 3_600_000;
const short = new Intl.DateTimeFormat(m.locale, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  hourCycle: "h23",
});
const span = (from: string, to: string) => short.formatRange(new Date(from), new Date(to));

export function WhatChanged({ page }: { page: Page | undefined }) {
  if (!page || page.before_usd === null || page.after_usd === null) return null;
  const { before_usd: before, after_usd: after, first_use_at: firstUse } = page;
  if (!before && !after) return null;
  const text = m.change;
  const delta = after - before;
  // With no records of the period before, everything would read as new.
  const isFirst = firstUse !== null && Date.parse(firstUse) >= Date.parse(page.since);
  const shown = page.items.filter(({ delta_usd }) => Math.abs(delta_usd) >= CENT);
  const rest = shown.reduce((usd, { delta_usd }) => usd - delta_usd, delta);
  const verdict =
    Math.abs(delta) < CENT
      ? text.same
      : (delta > 0 ? text.up : text.down)(dollars(Math.abs(delta)));
  const notes = [
    firstUse && text.recordsBegin(moment(firstUse)),
    page.leaves_out_unpriced && text.unpriced,
  ];
  return (
    <Panel
      title={text.title}
      aside={
        // The rest of the page can cover another period, so these are named before any figure.
        !isFirst && (
          <span className="sub">
            {text.periods(span(page.since, page.until), span(page.before_since, page.since))}
          </span>
        )
      }
      note={notes.filter(Boolean).join(" ")}
    >
      <p className="verdict-line">
        {isFirst ? (
          text.nothingBefore
        ) : (
          <>
            <b>{verdict}</b> {text.against(dollars(after), dollars(before))}
          </>
        )}
      </p>
      {!isFirst && (
        <ul className="rows">
          {shown.map((change) => (
            <li
              key={`${change.profile}/${change.workload_kind}/${change.workload_key}/${change.cause}`}
            >
              <Link className="name" href={change.link}>
                {describeChange(change)}
              </Link>{" "}
              <ProfileTag profile={change.profile} />
              {change.events.map((event) => (
                <Link key={event.id} className="sub related" href={eventHref(event)}>
                  {text.event(describeEvent(event), moment(event.at))}
                </Link>
              ))}
            </li>
          ))}
          {Math.abs(rest) >= CENT && <li className="muted">{text.rest(signedDollars(rest))}</li>}
        </ul>
      )}
    </Panel>
  );
}

/** Leads to the timeline of the hours around an event. */
function eventHref({ at, profile }: Schemas["Event"]): string {
  const shifted = (ms: number) => new Date(Date.parse(at) + ms).toISOString();
  const query = { profile, since: shifted(-AROUND_MS), until: shifted(AROUND_MS) };
  return `/activity/timeline${queryString(query)}`;
}

function describeEvent({ kind, subject, facts }: Schemas["Event"]): string {
  const text = m.change.events;
  if (kind === "config_changed") return text.settings(listed((facts.keys ?? []) as string[]));
  return (kind === "hermes_upgraded" ? text.upgrade : text.action)(subject ?? m.unknown);
}
