import { Link } from "wouter";
import { Search, Segments } from "../../components/controls";
import { Page } from "../../components/Page";
import { itemPath, useHref, useParams, usePeriod } from "../../url";
import { logsApi } from "./api";
import { m } from "./messages";
import "./logs.css";
import { Groups } from "./Groups";
import { Tail } from "./Tail";

export function Logs() {
  const [{ profile, level, q, conversation, group, view, sort, cursor }, set] = useParams();
  const href = useHref();
  const query = { profile, level, q, conversation, group, ...usePeriod(), cursor };
  const [tail, groups] = [logsApi.records(query), logsApi.groups({ ...query, sort })];
  const isGrouped = view === "groups";
  return (
    <Page title={m.logs.title} lead={m.logs.lead} requests={[isGrouped ? groups : tail]}>
      <div className="filters">
        <Segments
          label={m.logs.show}
          value={isGrouped ? "groups" : "tail"}
          options={m.logs.views}
          onChange={(chosen) =>
            set({ view: chosen === "groups" ? chosen : null, group: null, sort: null })
          }
        />
        <Segments
          label={m.logs.level}
          all={m.all}
          value={level}
          options={m.logs.levels}
          onChange={(chosen) => set({ level: chosen })}
        />
        <Search
          label={m.logs.search}
          value={q}
          onChange={(text) => set({ q: text }, { replace: true })}
        />
        <Search
          label={m.logs.conversation}
          value={conversation}
          onChange={(id) => set({ conversation: id }, { replace: true })}
        />
        {group && (
          <button type="button" onClick={() => set({ group: null })}>
            {m.logs.onlyRepeats}
          </button>
        )}
        {conversation && (
          <Link className="link" href={href(itemPath("conversations", conversation.trim()))}>
            {m.logs.openConversation}
          </Link>
        )}
      </div>
      {isGrouped ? <Groups request={groups} /> : <Tail request={tail} />}
    </Page>
  );
}
