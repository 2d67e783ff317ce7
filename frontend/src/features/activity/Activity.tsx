import { useApi } from "../../api/useApi";
import { Loaded, Nothing } from "../../components/Loaded";
import { Pager } from "../../components/Pager";
import { Panel } from "../../components/Panel";
import { TabbedPage } from "../../components/TabbedPage";
import { useParams, usePeriod } from "../../url";
import { activityApi } from "./api";
import { m } from "./messages";

export function Activity() {
  const [{ profile, cursor }] = useParams();
  const request = activityApi.list({ profile, ...usePeriod(), cursor });
  return (
    <TabbedPage lead={m.activity.lead} requests={[request]}>
      <Loaded answer={useApi(request)}>
        {(page) => (
          <Panel note={<Pager total={m.activity.total(page.total)} next={page.next} />}>
            {!page.total && <Nothing page={page}>{m.activity.empty}</Nothing>}
            <ul className="rows">
              {page.items.map(({ id, tool, target }) => (
                <li key={id}>
                  <code>{target ?? tool}</code>
                </li>
              ))}
            </ul>
          </Panel>
        )}
      </Loaded>
    </TabbedPage>
  );
}
