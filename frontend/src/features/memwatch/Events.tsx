import { useMemo } from "react";
import { Link } from "wouter";
import type { Query } from "../../api/client";
import type { Schemas } from "../../api/types";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { Badge } from "../../components/Badge";
import { Problems } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { moment, nameIn } from "../../format";
import { itemPath, useHref } from "../../url";
import type { Trace } from "./api";
import { memwatchApi } from "./api";
import { m } from "./messages";

type Mark = Schemas["Mark"];
const MOST_ROWS = 12;

function detail({ kind, subject, previous_version, session_id }: Mark): string | null {
  if (kind === "restart") return subject && nameIn(m.processes.roles, subject);
  if (kind !== "upgrade") return subject ?? session_id;
  return m.processes.marks.upgrade(previous_version ?? m.unknown, subject ?? m.unknown);
}

/** Returns the events of a trace's profile, both as a page and as marks for its chart. */
export function useMarks(trace: Trace, query: Query) {
  const request = memwatchApi.marks(trace.id, { ...query, profile: trace.profile });
  const page = useApi(request, SLOW_REST_MS).data;
  const marks = useMemo(
    () =>
      page?.items.map((mark) => ({
        x: mark.t,
        label: m.processes.marks.kinds[mark.kind],
        detail: detail(mark),
      })),
    [page],
  );
  return { page, marks };
}

export function Events({ page, profile }: { page: Schemas["MarkPage"]; profile: string | null }) {
  const href = useHref();
  if (!page.items.length && !page.problems.length) return null;
  const more = page.total > MOST_ROWS && <span>{m.andMore(page.total - MOST_ROWS)}</span>;
  return (
    <Panel
      title={m.processes.marks.title}
      note={
        <>
          {m.processes.marks.note} {more}
        </>
      }
    >
      <Problems problems={page.problems} />
      <ul className="rows">
        {page.items.slice(0, MOST_ROWS).map((mark) => (
          <li key={`${mark.t} ${mark.kind} ${mark.session_id ?? mark.subject}`} className="line">
            <span className="muted">{moment(mark.t * 1000)}</span>
            <Badge>{m.processes.marks.kinds[mark.kind]}</Badge>
            {mark.session_id ? (
              <Link href={href(itemPath("conversations", mark.session_id), { of: profile })}>
                {detail(mark)}
              </Link>
            ) : (
              detail(mark)
            )}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
