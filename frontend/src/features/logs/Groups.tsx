import type { Request } from "../../api/client";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Select } from "../../components/controls";
import { Ago } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { useParams } from "../../url";
import { m } from "./messages";
import { Detail, Level, Message, Narrow, useIsFiltered } from "./recordParts";

// Most writes to a log are neither warnings nor errors.
const REST_MS = 500;

export function Groups({ request }: { request: Request<Schemas["LogGroupPage"]> }) {
  const [{ sort, cursor }, set] = useParams();
  const isFiltered = useIsFiltered();
  const { level: gravest, ...orders } = m.logs.orders;
  return (
    <Loaded answer={useApi(request, REST_MS)}>
      {(page) => (
        <Panel
          title={m.logs.groups(page.total)}
          aside={
            <Select
              label={m.logs.order}
              all={gravest}
              value={sort}
              options={orders}
              onChange={(chosen) => set({ sort: chosen })}
            />
          }
          note={
            (page.next || cursor) && <Pager total={m.logs.groups(page.total)} next={page.next} />
          }
        >
          {page.items.length ? (
            <ul className="rows log grouped">
              {page.items.map((group) => (
                <Group key={`${group.profile}/${group.id}`} group={group} />
              ))}
            </ul>
          ) : (
            <Nothing page={page} filtered={isFiltered}>
              {m.logs.noRepeats}
            </Nothing>
          )}
        </Panel>
      )}
    </Loaded>
  );
}

function Group({ group }: { group: Schemas["LogGroup"] }) {
  const { id, profile, count, session_count: sessions, first_at, last_at, latest } = group;
  return (
    <li>
      <Narrow to={{ group: id }}>
        <b>{m.logs.times(count)}</b>
      </Narrow>
      <Level level={latest.level} />
      <div>
        <Message record={latest} />
        <span className="sub">
          {m.logs.last} <Ago time={last_at} />
          {count > 1 && (
            <>
              {" · "}
              {m.logs.first} <Ago time={first_at} />
            </>
          )}
          {sessions > 0 && ` · ${m.logs.inSessions(sessions)}`}
        </span>
        <Detail record={latest} />
      </div>
      <span className="line">
        <ProfileTag profile={profile} />
      </span>
    </li>
  );
}
