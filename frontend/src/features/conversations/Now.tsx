import { Link } from "wouter";
import { useApi } from "../../api/useApi";
import { ProfileTag } from "../../components/Badge";
import { Ago, Cost } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { addDays, dotted, duration } from "../../format";
import { useHref, useProfile, useToday } from "../../url";
import { useNow } from "../../useNow";
import { type Conversation, conversationsApi } from "./api";
import {
  ContextBar,
  ConversationLink,
  conversationName,
  useConversationHref,
} from "./conversationParts";
import { m } from "./messages";

const LATELY_DAYS = 6;
const FULLEST_REST_MS = 5000;

export function nowRequest(profile: string | undefined) {
  return conversationsApi.list({ profile, running: true, sort: "started_at" });
}

export function Now() {
  const answer = useApi(nowRequest(useProfile()));
  return (
    <Panel title={m.now.title} href={useHref()("/conversations")}>
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <ul className="rows">
              {page.items.map((each) => (
                <Turn key={`${each.profile}/${each.id}`} conversation={each} />
              ))}
            </ul>
          ) : (
            <Idle />
          )
        }
      </Loaded>
      <Fullest />
    </Panel>
  );
}

function Fullest() {
  const [profile, href] = [useProfile(), useConversationHref()];
  const since = addDays(useToday(), -LATELY_DAYS);
  const request = conversationsApi.list({
    profile,
    since,
    subagents: false,
    sort: "risk",
    limit: 1,
  });
  const fullest = useApi(request, FULLEST_REST_MS).data?.items[0];
  if (!fullest?.context_tokens) return null;
  return (
    <ul className="rows">
      <li className="spread">
        <span className="line">
          <span className="muted">{m.now.fullest}</span>
          <Link className="name" href={href(fullest, { view: "context" })}>
            {conversationName(fullest)}
          </Link>
          <ProfileTag profile={fullest.profile} />
        </span>
        <ContextBar conversation={fullest} />
      </li>
    </ul>
  );
}

function Idle() {
  const page = useApi(conversationsApi.list({ profile: useProfile(), limit: 1 })).data;
  const latest = page?.items[0];
  if (page && !latest) return <Nothing page={page}>{m.now.idle}</Nothing>;
  return (
    <ul className="rows">
      <li className="line">
        <span className="muted">
          {m.now.idle} {latest && m.now.lastActive}
        </span>
        {latest && (
          <>
            <ConversationLink conversation={latest} />
            <span className="muted">
              <Ago time={latest.last_active_at} />
            </span>
          </>
        )}
      </li>
    </ul>
  );
}

function Turn({ conversation }: { conversation: Conversation }) {
  const now = useNow(1000);
  const { source, model, current_tool, turn_started_at } = conversation;
  return (
    <li className="spread">
      <span className="line">
        <i className="dot" />
        <ConversationLink conversation={conversation} />
        <ProfileTag profile={conversation.profile} />
        {current_tool ? (
          <code className="branch">{current_tool}</code>
        ) : (
          <span className="muted">{m.now.thinking}</span>
        )}
      </span>
      <span className="line apart">
        <span className="muted">{dotted([source, model])}</span>
        {turn_started_at && (
          <span>{duration(Math.max(now - Date.parse(turn_started_at), 0) / 1000)}</span>
        )}
        <ContextBar conversation={conversation} />
        <Cost usage={conversation} />
      </span>
    </li>
  );
}
