import { Link } from "wouter";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago, Cost } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { addDays, dotted } from "../../format";
import { useHref, useProfile, useToday } from "../../url";
import {
  ApprovalHint,
  Duration,
  LIVE_STATES,
  mayAwaitApproval,
  type Turn,
  turnsApi,
  WaitingOn,
} from "../turns";
import { type Conversation, conversationsApi } from "./api";
import {
  ContextBar,
  ConversationLink,
  conversationName,
  useConversationHref,
} from "./conversationParts";
import { m } from "./messages";

const LATELY_DAYS = 6;
/** The first change shows at once. This only paces a stream of writes. */
const NOW_REST_MS = 500;
const FULLEST_REST_MS = 5000;

export function nowRequests(profile: string | undefined) {
  return {
    running: conversationsApi.list({ profile, running: true, sort: "started_at" }),
    liveTurns: turnsApi.list({ profile, state: LIVE_STATES }),
  };
}

export function Now({ hasOtherMachines }: { hasOtherMachines: boolean }) {
  const [requests, href] = [nowRequests(useProfile()), useHref()];
  const answer = useApi(requests.running, NOW_REST_MS);
  const turns = useApi(requests.liveTurns, NOW_REST_MS).data?.items ?? [];
  const turnOf = ({ id, profile }: Conversation) =>
    turns.find((turn) => turn.conversation_id === id && turn.profile === profile);
  return (
    <Panel
      title={hasOtherMachines ? m.now.titleHere : m.now.title}
      href={href("/conversations")}
      aside={
        <Link className="link" href={href("/activity/turns", { sort: "duration_s" })}>
          {m.now.slowestTurns}
        </Link>
      }
      note={turns.some(mayAwaitApproval) && <ApprovalHint />}
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <ul className="rows">
              {page.items.map((each) => (
                <Running
                  key={`${each.profile}/${each.id}`}
                  conversation={each}
                  turn={turnOf(each)}
                />
              ))}
            </ul>
          ) : (
            <Idle />
          )
        }
      </Loaded>
      <Fullest running={answer.data?.items ?? []} />
    </Panel>
  );
}

function Fullest({ running }: { running: Conversation[] }) {
  const [profile, href] = [useProfile(), useConversationHref()];
  const since = addDays(useToday(), -LATELY_DAYS);
  const request = conversationsApi.list({
    profile,
    since,
    subagents: false,
    sort: "risk",
    limit: 1,
  });
  const found = useApi(request, FULLEST_REST_MS).data?.items[0];
  // A running conversation is fetched more often, and must not show two sizes.
  const fullest =
    running.find(({ id, profile }) => id === found?.id && profile === found.profile) ?? found;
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

/** An Ink transcript has no turns, and those of a large home are unknown during its first scan. */
function Running({ conversation, turn }: { conversation: Conversation; turn: Turn | undefined }) {
  const { source, model, relation } = conversation;
  return (
    <li className="spread running">
      <span className="line">
        <i className="dot" />
        <ConversationLink conversation={conversation} />
        {relation === "subagent" && <Badge>{m.conversations.relations.subagent}</Badge>}
        <ProfileTag profile={conversation.profile} />
        {turn && <WaitingOn turn={turn} />}
      </span>
      <span className="line apart">
        <span className="muted">{dotted([source, model])}</span>
        {turn && (
          <span title={m.now.wholeTurn}>
            <Duration turn={turn} />
          </span>
        )}
        <ContextBar conversation={conversation} />
        <span title={m.now.wholeConversation}>
          <Cost usage={conversation} />
        </span>
      </span>
    </li>
  );
}
