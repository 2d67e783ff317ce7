import { useState } from "react";
import type { QueryOf } from "../../api/route";
import { MAX_LIMIT } from "../../api/route";
import { useApi } from "../../api/useApi";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { moment } from "../../format";
import type { Change } from "./api";
import { historyApi } from "./api";
import { ChangeLine } from "./ChangeLine";
import { m } from "./messages";
import "./history.css";
import { Diff } from "./Diff";

const FIRST_CHANGES = 15;

export function History({ kind, query }: { kind: Change["kind"]; query: QueryOf<"/api/changes"> }) {
  const [limit, setLimit] = useState(FIRST_CHANGES);
  const answer = useApi(historyApi.changes(kind, { ...query, limit }));
  const page = answer.data;
  return (
    <Panel
      title={m.changes.title}
      aside={page?.total ? <span className="muted">{m.changes.count(page.total)}</span> : null}
      note={
        page && (
          <>
            <span>{page.snapshots_since && m.changes.since(moment(page.snapshots_since))}</span>
            {page.next && limit < MAX_LIMIT && (
              <button type="button" onClick={() => setLimit(Math.min(3 * limit, MAX_LIMIT))}>
                {m.changes.older}
              </button>
            )}
          </>
        )
      }
    >
      <Loaded answer={answer}>
        {(found) =>
          found.items.length ? (
            found.items.map((change) => (
              <article key={change.id} className="change">
                <ChangeLine change={change} />
                <Diff change={change} />
              </article>
            ))
          ) : found.partial ? null : (
            <Nothing page={found}>{m.changes.empty[kind]}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}
