import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Segments } from "../../components/controls";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { cost, tokens } from "../../format";
import { useHref, useOwner, useParams } from "../../url";
import { turnsApi } from "../turns";
import { conversationsApi, type View } from "./api";
import { ContextBar, ConversationBadges, conversationName } from "./conversationParts";
import { m } from "./messages";
import "./conversations.css";
import { ContextUse } from "./ContextUse";
import { Details, RecentTools, Relatives } from "./sidePanels";
import { Transcript } from "./Transcript";

type Detail = Schemas["ConversationDetail"];

export function Conversation({ id }: { id: string }) {
  const address = { id, profile: useOwner() };
  const [params, set] = useParams();
  const view: View = params.view === "context" ? "context" : "history";
  const showsBudget = params.tab === "context";
  const request = conversationsApi.one(address);
  const answer = useApi(request);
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
        {(conversation) => (
          <>
            <div className="spread conversation-bar">
              <Segments
                label={m.transcript.show}
                value={showsBudget ? "budget" : view}
                options={m.transcript.views}
                onChange={(chosen) =>
                  set({
                    tab: chosen === "budget" ? "context" : null,
                    view: chosen === "context" ? chosen : null,
                    message: null,
                    call: null,
                    turn: null,
                  })
                }
              />
              <Figures conversation={conversation} />
            </div>
            {showsBudget ? (
              <ContextUse conversation={conversation} />
            ) : (
              <div className="reading">
                <Transcript
                  key={`${id}/${view}/${params.message}/${params.call}/${params.turn}`}
                  conversation={conversation}
                  view={view}
                  messageId={params.message}
                  callIndex={params.call}
                  turnId={params.turn}
                />
                <aside>
                  <RecentTools conversation={conversation} />
                  <Relatives conversation={conversation} />
                  <Details conversation={conversation} view={view} />
                </aside>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Page>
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
      <span className="line">
        <span className="muted">{m.context.context}</span>
        <ContextBar conversation={conversation} />
      </span>
    </span>
  );
}
