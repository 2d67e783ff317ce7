import type { Schemas, Session } from "../../api/types";
import type { Answer } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { ConversationLink } from "../../components/conversationParts";
import { Ago, Cost } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { duration } from "../../format";
import { m } from "../../messages";
import { useHref } from "../../url";
import { useNow } from "../../useNow";

interface Props {
  answer: Answer<Schemas["SessionPage"]>;
  latest: Session | undefined;
}

export function Now({ answer, latest }: Props) {
  return (
    <Panel title={m.overview.now} href={useHref()("/conversations")}>
      <Loaded answer={answer}>
        {(page) =>
          page.total || latest ? (
            <ul className="rows">
              {page.items.map((session) => (
                <Turn key={`${session.profile}/${session.id}`} session={session} />
              ))}
              {!page.total && latest && (
                <li className="line">
                  <span className="muted">
                    {m.overview.idle} {m.overview.lastActive}
                  </span>
                  <ConversationLink conversation={latest} />
                  <span className="muted">
                    <Ago time={latest.last_active_at} />
                  </span>
                </li>
              )}
            </ul>
          ) : (
            <Nothing page={page}>{m.overview.idle}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Turn({ session }: { session: Session }) {
  const now = useNow(1000);
  const { source, model, current_tool, started_at } = session;
  return (
    <li className="spread">
      <span className="line">
        <i className="dot" />
        <ConversationLink conversation={session} />
        <ProfileTag profile={session.profile} />
        {current_tool ? (
          <code className="branch">{current_tool}</code>
        ) : (
          <span className="muted">{m.overview.thinking}</span>
        )}
      </span>
      <span className="line apart">
        <span className="muted">{[source, model].filter(Boolean).join(" · ")}</span>
        {started_at && <span>{duration((now - Date.parse(started_at)) / 1000)}</span>}
        <Cost usage={session} />
      </span>
    </li>
  );
}
