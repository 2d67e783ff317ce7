import { historyApi } from "../history";
import { memoryApi } from "./api";
import "./memory.css";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago, Meter } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Markdown } from "../../components/Markdown";
import { Page } from "../../components/Page";
import { Empty, Panel } from "../../components/Panel";
import { count, percent } from "../../format";
import { useProfile } from "../../url";
import { History } from "../history";
import type { MemoryStore } from "./api";
import { m } from "./messages";

const NEARLY_FULL = 0.9;

export function Memory() {
  const profile = useProfile();
  const request = memoryApi.list({ profile });
  const answer = useApi(request);
  return (
    <Page
      title={m.memory.title}
      lead={m.memory.lead}
      requests={[request, historyApi.changes("memory", { profile })]}
    >
      <Loaded answer={answer}>
        {({ items, souls }) => (
          <>
            <div className="columns">
              {items.map((store) => (
                <Store key={`${store.profile}/${store.store}`} store={store} />
              ))}
            </div>
            <History kind="memory" query={{ profile }} />
            {souls.map((soul) => (
              <Soul key={soul.profile} soul={soul} />
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Store({ store }: { store: MemoryStore }) {
  const fill = store.chars === null || !store.limit ? null : store.chars / store.limit;
  const tone = (fill ?? 0) > 1 ? "critical" : (fill ?? 0) >= NEARLY_FULL ? "warning" : "accent";
  return (
    <Panel
      title={
        <>
          {m.memory.files[store.store]} <ProfileTag profile={store.profile} />
          <small>{m.memory.about[store.store]}</small>
        </>
      }
      aside={
        <>
          {!store.enabled && <Badge>{m.memory.off}</Badge>}
          {tone !== "accent" && (
            <Badge tone={tone}>
              {tone === "critical" ? m.memory.overLimit : m.memory.nearlyFull}
            </Badge>
          )}
        </>
      }
      note={store.provider && store.store === "memory" && m.memory.provider(store.provider)}
    >
      <div className="fill">
        <div>
          <span>
            <b>{percent(fill)}</b> {m.memory.fill(count(store.chars), count(store.limit))}
          </span>
          {store.chars !== null && store.modified_at && (
            <span>
              {m.memory.entries(store.entries.length)} · {m.memory.changed}{" "}
              <Ago time={store.modified_at} />
            </span>
          )}
        </div>
        <Meter share={fill ?? 0} tone={tone} />
      </div>
      {store.entries.length ? (
        <ul className="rows entries">
          {keyed(store.entries).map(({ key, entry }) => (
            <li key={key}>{entry}</li>
          ))}
        </ul>
      ) : (
        <Empty>{store.chars === null ? m.unreadable : m.memory.empty}</Empty>
      )}
    </Panel>
  );
}

function Soul({ soul }: { soul: Schemas["Soul"] }) {
  return (
    <Panel
      title={
        <>
          {m.memory.soul} <ProfileTag profile={soul.profile} />
          <small>{m.memory.soulAbout}</small>
        </>
      }
      aside={
        <span className="muted">
          {m.memory.characters(soul.chars)} · {m.memory.changed} <Ago time={soul.modified_at} />
        </span>
      }
    >
      <Markdown text={soul.text} />
    </Panel>
  );
}

/** A selection stays with its text when an entry is added above. Masked entries can be alike. */
function keyed(entries: string[]) {
  const seen = new Map<string, number>();
  return entries.map((entry) => {
    seen.set(entry, (seen.get(entry) ?? 0) + 1);
    return { key: `${seen.get(entry)} ${entry}`, entry };
  });
}
