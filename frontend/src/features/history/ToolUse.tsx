import { useState } from "react";
import { Link } from "wouter";
import type { Request } from "../../api/client";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Segments } from "../../components/controls";
import { Ago } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count } from "../../format";
import { useParams } from "../../url";
import { useConversationHref } from "../conversations";
import { m } from "./messages";

type Use = Schemas["ToolUse"];

const FIRST_TOOLS = 12;
const REST_MS = 500;
const rate = new Intl.NumberFormat(m.locale, { style: "percent", maximumSignificantDigits: 2 });

const columns: Column<Use>[] = [
  {
    id: "tool",
    label: m.tools.tool,
    main: true,
    sort: (use) => use.tool,
    cell: (use) => (
      <>
        <code>{use.tool}</code> <ProfileTag profile={use.profile} />
        {use.last_failed_at && <LastFailure use={use} />}
      </>
    ),
  },
  {
    id: "calls",
    label: m.tools.calls,
    numeric: true,
    cell: (use) => count(use.calls),
    sort: (use) => use.calls,
  },
  {
    id: "failures",
    label: m.tools.failures,
    numeric: true,
    cell: (use) => count(use.failures),
    sort: (use) => use.failures,
  },
  {
    id: "failure_rate",
    label: m.tools.failureRate,
    numeric: true,
    cell: (use) => rate.format(use.failure_rate),
    sort: (use) => use.failure_rate,
  },
  {
    id: "last_called_at",
    label: m.tools.lastCalled,
    numeric: true,
    minor: true,
    cell: (use) => <Ago time={use.last_called_at} />,
    sort: (use) => use.last_called_at,
  },
];

export function ToolUse({ request }: { request: Request<Schemas["ToolUsePage"]> }) {
  const [{ days = "30" }, set] = useParams();
  const [limit, setLimit] = useState<number | undefined>(FIRST_TOOLS);
  const answer = useApi(request, REST_MS);
  const total = answer.data?.items.length ?? 0;
  return (
    <Panel
      title={m.tools.title}
      aside={
        <Segments
          label={m.tools.period}
          value={days}
          options={m.tools.periods}
          onChange={(chosen) => set({ days: chosen })}
        />
      }
      note={
        total > (limit ?? total) && (
          <button type="button" onClick={() => setLimit(undefined)}>
            {m.showAll(total)}
          </button>
        )
      }
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <Table
              rows={page.items}
              columns={columns}
              rowKey={(use) => `${use.profile}/${use.tool}`}
              sortedBy="calls"
              limit={limit}
            />
          ) : page.partial ? null : (
            <Nothing page={page}>{m.tools.empty}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}

function LastFailure({ use }: { use: Use }) {
  const { conversation_id: id, profile, message_id, last_error, last_failed_at } = use;
  const href = useConversationHref();
  return (
    <span className="sub clamp">
      {m.tools.lastFailure} <Ago time={last_failed_at} />:{" "}
      {id ? (
        <Link className="link" href={href({ id, profile }, { message: message_id })}>
          {last_error}
        </Link>
      ) : (
        last_error
      )}
    </span>
  );
}
