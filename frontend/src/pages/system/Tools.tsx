import { useState } from "react";
import { Link } from "wouter";
import type { Request } from "../../api/client";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Segments } from "../../components/controls";
import { useConversationHref } from "../../components/conversationParts";
import { Ago } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count } from "../../format";
import { m } from "../../messages";
import { useParams } from "../../url";

type Use = Schemas["ToolUse"];

const FIRST_TOOLS = 12;
const REST_MS = 500;
const rate = new Intl.NumberFormat(m.locale, { style: "percent", maximumSignificantDigits: 2 });

const columns: Column<Use>[] = [
  {
    id: "tool",
    label: m.system.tool,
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
    label: m.system.calls,
    numeric: true,
    cell: (use) => count(use.calls),
    sort: (use) => use.calls,
  },
  {
    id: "failures",
    label: m.system.failures,
    numeric: true,
    cell: (use) => count(use.failures),
    sort: (use) => use.failures,
  },
  {
    id: "failure_rate",
    label: m.system.failureRate,
    numeric: true,
    cell: (use) => rate.format(use.failure_rate),
    sort: (use) => use.failure_rate,
  },
  {
    id: "last_called_at",
    label: m.system.lastCalled,
    numeric: true,
    minor: true,
    cell: (use) => <Ago time={use.last_called_at} />,
    sort: (use) => use.last_called_at,
  },
];

export function Tools({ request }: { request: Request<Schemas["ToolUsePage"]> }) {
  const [{ days = "30" }, set] = useParams();
  const [limit, setLimit] = useState<number | undefined>(FIRST_TOOLS);
  const answer = useApi(request, REST_MS);
  const total = answer.data?.items.length ?? 0;
  return (
    <Panel
      title={m.system.tools}
      aside={
        <Segments
          label={m.system.period}
          value={days}
          options={m.system.periods}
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
            <Nothing page={page}>{m.system.noTools}</Nothing>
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
      {m.system.lastFailure} <Ago time={last_failed_at} />:{" "}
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
