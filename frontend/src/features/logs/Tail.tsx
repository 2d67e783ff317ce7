import { memo, useState } from "react";
import type { Request } from "../../api/client";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { moment } from "../../format";
import type { LogRecord } from "./api";
import { m } from "./messages";
import { Detail, Level, Message, Narrow, useIsFiltered } from "./recordParts";
import { useHeld } from "./useHeld";

const clock = new Intl.DateTimeFormat(m.locale, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

export function Tail({ request }: { request: Request<Schemas["LogPage"]> }) {
  const { data: latest, error } = useApi(request);
  const [pausedUrl, setPausedUrl] = useState<string>();
  const isPaused = pausedUrl === request.url;
  const shown = useHeld(request.url, latest, isPaused);
  const isFiltered = useIsFiltered();
  const waiting = latest && shown ? newSince(shown, latest) : 0;
  const catchUp = () => {
    setPausedUrl(undefined);
    getSelection()?.removeAllRanges();
    window.scrollTo(0, 0);
  };
  return (
    <Loaded answer={{ data: shown, error }}>
      {(page) => (
        <Panel
          title={m.logs.records(page.total)}
          aside={
            <button type="button" onClick={isPaused ? catchUp : () => setPausedUrl(request.url)}>
              {isPaused ? m.logs.resume : m.logs.pause}
            </button>
          }
          note={page.total > 0 && <Pager total={m.logs.records(page.total)} next={page.next} />}
        >
          {waiting > 0 && (
            <button type="button" className="catch-up" onClick={catchUp}>
              {m.logs.waiting(waiting)}
            </button>
          )}
          {page.items.length ? (
            <ul className="rows log">
              {page.items.map((record) => (
                <Row key={`${record.profile}/${record.id}`} record={record} />
              ))}
            </ul>
          ) : (
            <Nothing page={page} filtered={isFiltered}>
              {m.logs.empty}
            </Nothing>
          )}
        </Panel>
      )}
    </Loaded>
  );
}

/** The totals cannot simply be subtracted, because rotating the log lowers them. */
function newSince(shown: Schemas["LogPage"], latest: Schemas["LogPage"]): number {
  const place = latest.items.findIndex(({ id }) => id === shown.items[0]?.id);
  return place >= 0 ? place : Math.max(latest.total - shown.total, latest.items.length);
}

// A record never changes, except that its traceback can arrive after it.
const Row = memo(
  Line,
  ({ record: old }, { record }) =>
    old.detail === record.detail && old.group === record.group && old.at === record.at,
);

function Line({ record }: { record: LogRecord }) {
  const { at, level, session_id, group, profile } = record;
  return (
    <li>
      <time className="faint" dateTime={at ?? undefined} title={moment(at)}>
        {at && clock.format(new Date(at))}
      </time>
      <Level level={level} />
      <div>
        <Message record={record} />
        <Detail record={record} />
      </div>
      <span className="line">
        <ProfileTag profile={profile} />
        {group && <Narrow to={{ group }}>{m.logs.repeats}</Narrow>}
        {session_id && (
          <Narrow to={{ conversation: session_id }} title={m.logs.onlyConversation}>
            <code>{session_id.slice(-6)}</code>
          </Narrow>
        )}
      </span>
    </li>
  );
}
