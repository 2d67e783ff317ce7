import { useApi } from "../../api/useApi";
import { Segments } from "../../components/controls";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { TabbedPage } from "../../components/TabbedPage";
import { dotted, moment, shortMoment } from "../../format";
import { useParams, usePeriod } from "../../url";
import { type EventKind, eventsApi, type TimelineEvent } from "./api";
import { EventLine } from "./EventLine";
import { m } from "./messages";

const KINDS = new Map<string | undefined, EventKind[]>([
  ["findings", ["finding_opened", "finding_worsened", "finding_cleared"]],
  ["gateway", ["gateway_started", "gateway_stopped", "gateway_crashed", "hermes_upgraded"]],
  ["settings", ["config_changed"]],
  ["learned", ["memory_changed", "skill_changed"]],
  ["removed", ["sessions_removed"]],
  ["actions", ["action"]],
] satisfies [keyof typeof m.timeline.groups, EventKind[]][]);

const date = new Intl.DateTimeFormat(m.locale, { dateStyle: "full" });
const clock = new Intl.DateTimeFormat(m.locale, { timeStyle: "short", hourCycle: "h23" });

export function Timeline() {
  const [{ profile, show, cursor }, set] = useParams();
  const kind = KINDS.get(show);
  const request = eventsApi.list({ profile, kind, ...usePeriod(), cursor });
  return (
    <TabbedPage lead={m.timeline.lead} requests={[request]}>
      <div className="filters">
        <Segments
          label={m.timeline.show}
          all={m.all}
          value={kind && show}
          options={m.timeline.groups}
          onChange={(chosen) => set({ show: chosen })}
        />
      </div>
      <Loaded answer={useApi(request)}>
        {(page) => {
          const began = page.watched_since && m.timeline.began(moment(page.watched_since));
          const total = dotted([m.timeline.total(page.total), began]);
          return (
            <Panel note={<Pager total={total} next={page.next} />}>
              {byDay(page.items).map(([day, events]) => (
                <section key={day} className="timeline-day">
                  <h2>{day}</h2>
                  <ul className="rows">
                    {events.map((event) => (
                      <EventLine key={event.id} event={event} time={<Clock event={event} />}>
                        {event.not_before && (
                          <span className="sub">
                            {m.timeline.unwatched(shortMoment(event.not_before))}
                          </span>
                        )}
                      </EventLine>
                    ))}
                  </ul>
                </section>
              ))}
              {!page.total && (
                <Nothing page={page} filtered={Boolean(kind)}>
                  {m.timeline.empty}
                </Nothing>
              )}
            </Panel>
          );
        }}
      </Loaded>
    </TabbedPage>
  );
}

function Clock({ event: { at } }: { event: TimelineEvent }) {
  return (
    <time dateTime={at} title={moment(at)}>
      {clock.format(new Date(at))}
    </time>
  );
}

function byDay(events: TimelineEvent[]): [string, TimelineEvent[]][] {
  const days = new Map<string, TimelineEvent[]>();
  for (const event of events) {
    const day = date.format(new Date(event.at));
    days.set(day, [...(days.get(day) ?? []), event]);
  }
  return [...days];
}
