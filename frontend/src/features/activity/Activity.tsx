import { useState } from "react";
import { absolute } from "../../api/client";
import { useApi } from "../../api/useApi";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { TabbedPage } from "../../components/TabbedPage";
import { count } from "../../format";
import { useParams, usePeriod } from "../../url";
import { LiveTurns } from "../turns";
import { ActionRow } from "./ActionRow";
import { type Action, activityApi, MOST_EXPORTED } from "./api";
import "./activity.css";
import { Filters } from "./Filters";
import { m } from "./messages";

export function Activity() {
  const [{ profile, kind, status, project, conversation, q, cursor }] = useParams();
  const filters = { kind, status, project, conversation, q, ...usePeriod() };
  const request = activityApi.list({ profile, ...filters, cursor });
  return (
    <TabbedPage lead={m.activity.lead} requests={[request]}>
      <Filters />
      <Loaded answer={useApi(request)}>
        {(page) => (
          <Panel
            title={m.activity.total(page.total)}
            aside={
              <Export url={activityApi.export({ profile, ...filters }).url} rows={page.total} />
            }
            note={
              (page.next || cursor) && (
                <Pager total={m.activity.total(page.total)} next={page.next} />
              )
            }
          >
            <LiveTurns profile={profile} isNeeded={page.items.some((a) => a.status === "running")}>
              <Actions key={request.url} actions={page.items} />
            </LiveTurns>
            {!page.total && (
              <Nothing page={page} filtered={Object.values(filters).some(Boolean)}>
                {m.activity.empty}
              </Nothing>
            )}
          </Panel>
        )}
      </Loaded>
    </TabbedPage>
  );
}

function Actions({ actions }: { actions: Action[] }) {
  const [opened, setOpened] = useState<Action[]>([]);
  const isIn = (list: Action[], { id }: Action) => list.some((each) => each.id === id);
  // What the reader opened stays, even when newer actions push it off the page.
  const shown = [...actions, ...opened.filter((each) => !isIn(actions, each))];
  const toggle = (action: Action) =>
    setOpened(
      isIn(opened, action) ? opened.filter(({ id }) => id !== action.id) : [...opened, action],
    );
  if (!shown.length) return null;
  return (
    <>
      <div className="action-columns" aria-hidden="true">
        {Object.values(m.activity.columns).map((name) => (
          <span key={name}>{name}</span>
        ))}
      </div>
      <ul className="rows actions">
        {shown.map((action) => (
          <ActionRow
            key={action.id}
            action={action}
            isOpen={isIn(opened, action)}
            onToggle={() => toggle(action)}
          />
        ))}
      </ul>
    </>
  );
}

function Export({ url, rows }: { url: string; rows: number }) {
  if (rows > MOST_EXPORTED) {
    return <span className="muted">{m.activity.tooMany(count(MOST_EXPORTED))}</span>;
  }
  return (
    <a className="link" href={absolute(url)} download>
      {m.activity.export}
    </a>
  );
}
