import { useState } from "react";
import type { Query } from "../../api/client";
import { type Change, evidenceApi } from "../../api/evidence";
import { useApi } from "../../api/useApi";
import { moment } from "../../format";
import { m } from "../../messages";
import { Loaded, Nothing } from "../Loaded";
import { Panel } from "../Panel";
import { ChangeLine } from "./ChangeLine";
import "../../styles/evidence.css";
import { Diff } from "./Diff";

const FIRST_CHANGES = 15;
const MOST_CHANGES = 5000;

export function History({ kind, query }: { kind: Change["kind"]; query: Query }) {
  const [limit, setLimit] = useState(FIRST_CHANGES);
  const answer = useApi(evidenceApi.changes(kind, { ...query, limit }));
  const page = answer.data;
  return (
    <Panel
      title={m.changes.title}
      aside={page?.total ? <span className="muted">{m.changes.count(page.total)}</span> : null}
      note={
        page && (
          <>
            <span>{page.snapshots_since && m.changes.since(moment(page.snapshots_since))}</span>
            {page.next && limit < MOST_CHANGES && (
              <button type="button" onClick={() => setLimit(Math.min(3 * limit, MOST_CHANGES))}>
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
