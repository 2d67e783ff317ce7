import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Segments } from "../../components/controls";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { cost, tokens } from "../../format";
import { useHref, useOwner, useParams } from "../../url";
import { LiveTurns, turnsApi } from "../turns";
import { conversationsApi, type View } from "./api";
import { ContextBar, ConversationBadges, conversationName } from "./conversationParts";
import { m } from "./messages";
import "./conversations.css";
import { ContextUse } from "./ContextUse";
import { RemovalNotice } from "./Removed";
import { Details, RecentTools, Relatives } from "./sidePanels";
import { Transcript } from "./Transcript";

type Detail = Schemas["ConversationDetail"];

export function Conversation({ id }: { id: string }) {
  const address = { id, profile: useOwner() };
  const [params, set] = useParams();
  const view: View = params.view === "context" ? "context" : "history";
  const request = conversationsApi.one(address);
  const answer = useApi(request);
  // A removed conversation makes no more calls, so it has no budget.
  const isRemoved = Boolean(answer.data?.kept_transcript);
  const showsBudget = params.tab === "context" && !isRemoved;
  const { budget: _, ...transcriptViews } = m.transcript.views;
  const inside = showsBudget
    ? [
        conversationsApi.context(address),
        conversationsApi.prompt(address),
        conversationsApi.preview(address, { policy: "fixed" }),
      ]
    : [
        conversationsApi.messages(address, { view, order: "desc" }),
        turnsApi.list({ conversation: id, profile: address.profile }),
        ...(params.turn ? [turnsApi.one(params.turn, { profile: address.profile })] : []),
      ];
  return (
    <Page
      title={answer.data ? conversationName(answer.data) : id}
      parent={{ path: "/conversations", title: m.conversations.title }}
      badges={answer.data && <ConversationBadges conversation={answer.data} />}
      requests={[request, ...inside]}
    >
      <Loaded answer={answer}>
        {(conversation) =>
          conversation.kept_transcript === "none" ? (
            <Remains conversation={conversation} />
          ) : (
            <>
              <RemovalNotice conversation={conversation} />
              <div className="spread conversation-bar">
                <Segments
                  label={m.transcript.show}
                  value={showsBudget ? "budget" : view}
                  options={isRemoved ? transcriptViews : m.transcript.views}
                  onChange={(chosen) =>
                    set({
                      tab: chosen === "budget" ? "context" : null,
                      view: chosen === "context" ? chosen : null,
                      message: null,
                      call: null,
                      turn: null,
                      q: null,
                    })
                  }
                />
                <Figures conversation={conversation} />
              </div>
              {showsBudget ? (
                <ContextUse conversation={conversation} />
              ) : (
                <LiveTurns
                  profile={conversation.profile}
                  conversation={conversation.id}
                  isNeeded={conversation.running}
                >
                  <div className="reading">
                    <Transcript
                      key={`${id}/${view}/${params.message}/${params.call}/${params.turn}/${params.q}`}
                      conversation={conversation}
                      view={view}
                      messageId={params.message}
                      callIndex={params.call}
                      turnId={params.turn}
                      query={params.q}
                    />
                    <aside>
                      <RecentTools conversation={conversation} />
                      <Relatives conversation={conversation} />
                      <Details conversation={conversation} view={view} />
                    </aside>
                  </div>
                </LiveTurns>
              )}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

/** Shows what is left of a removed conversation that has no copy. */
function Remains({ conversation }: { conversation: Detail }) {
  return (
    <>
      <RemovalNotice conversation={conversation} />
      <div className="spread conversation-bar">
        <Figures conversation={conversation} />
      </div>
      <Relatives conversation={conversation} />
      <Details conversation={conversation} view="history" />
    </>
  );
}

function Figures({ conversation }: { conversation: Detail }) {
  const { id, profile, origin, model, subagents, tree, total_tokens } = conversation;
  const costs = useHref()("/costs", { conversation: id, by: "task", profile, range: null });
  const spent = m.conversations.spent(cost(conversation), tokens(total_tokens));
  return (
    <span className="line apart">
      {model && <span className="muted">{model}</span>}
      <span title={m.conversations.ownUsage}>
        {origin === "hermes" ? <Link href={costs}>{spent}</Link> : spent}{" "}
        {subagents > 0 && (
          <span className="muted">({m.conversations.withSubagents(subagents, cost(tree))})</span>
        )}
      </span>
      {!conversation.kept_transcript && (
        <span className="line">
          <span className="muted">{m.context.context}</span>
          <ContextBar conversation={conversation} />
        </span>
      )}
    </span>
  );
}
