import { useVirtualizer } from "@tanstack/react-virtual";
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import useSWR from "swr";
import { fetchJson, Refusal } from "../../api/client";
import type { UrlValue } from "../../api/route";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Loaded, Nothing } from "../../components/Loaded";
import { wordsOf } from "../../searchWords";
import { LiveTurnsContext, type Turn, turnsApi, WaitingOn } from "../turns";
import { conversationsApi, type View } from "./api";
import { Divider } from "./Divider";
import { OpenFolds } from "./Fold";
import { MessageRow } from "./MessageRow";
import { m } from "./messages";
import { stretchAround } from "./stretch";
import { messageTarget, type Target, turnTarget } from "./target";
import { useRevealMatch } from "./useRevealMatch";
import { useTurnLines } from "./useTurnLines";

const USUAL_HEIGHT_PX = 56;
const AT_END_PX = 24;

type MessagePage = Schemas["MessagePage"];

interface Props {
  conversation: Schemas["ConversationDetail"];
  view: View;
}

interface Linked {
  messageId: UrlValue | undefined;
  callIndex: UrlValue | undefined;
  turnId: UrlValue | undefined;
  /** The words of this search are marked in the linked message. */
  query: string | undefined;
}

const ONCE = { revalidateOnFocus: false, shouldRetryOnError: false };

/** Opens at a message, or at a turn with its waterfall showing, or else at the end. */
export function Transcript({ messageId, callIndex, turnId, query, ...props }: Props & Linked) {
  const { conversation, view } = props;
  const words = useMemo(() => wordsOf(query ?? ""), [query]);
  const pageAt = (place: { around: UrlValue } | { order: "desc" }) =>
    conversationsApi.messages(conversation, { view, limit: 1, ...place }).url;
  const around = useSWR<MessagePage, Error>(messageId && pageAt({ around: messageId }), fetchJson, {
    revalidateOnFocus: false,
    shouldRetryOnError: (error) => !(error instanceof Refusal),
  });
  const isGone = around.error instanceof Refusal;
  const isAtMessage = messageId && !isGone;
  const end = useSWR<MessagePage, Error>(
    isAtMessage ? null : pageAt({ order: "desc" }),
    fetchJson,
    { revalidateOnFocus: false },
  );
  const { data, error } = isAtMessage ? around : end;
  const seeksTurn = turnId && !messageId && view === "history";
  const turnUrl = seeksTurn ? turnsApi.one(turnId, { profile: conversation.profile }).url : null;
  // The waterfall keeps the same URL fresh, so this single fetch has a key of its own.
  const linked = useSWR(turnUrl && `linked ${turnUrl}`, () => fetchJson<Turn>(turnUrl ?? ""), ONCE);
  const turn = linked.data?.conversation_id === conversation.id ? linked.data : undefined;
  return (
    <section className="panel transcript" aria-label={m.transcript.title}>
      {isGone && data && <p className="notice">{m.transcript.noSuchMessage[view]}</p>}
      {seeksTurn && !linked.isLoading && !turn && (
        <p className="notice">{m.transcript.noSuchTurn}</p>
      )}
      <Loaded answer={{ data: data && !linked.isLoading ? { page: data } : undefined, error }}>
        {({ page }) => (
          <Scroller
            {...props}
            firstTotal={page.total}
            target={
              isAtMessage ? messageTarget(page, { messageId, callIndex, words }) : turnTarget(turn)
            }
            isAtTurn={turn !== undefined}
            turnId={turnId}
          />
        )}
      </Loaded>
    </section>
  );
}

interface ScrollerProps extends Props {
  firstTotal: number;
  target: Target | undefined;
  isAtTurn: boolean;
  turnId: string | undefined;
}

/** Holds only the messages near those on screen, so its cost is the same at any length. */
function Scroller({ conversation, view, firstTotal, target, isAtTurn, turnId }: ScrollerProps) {
  const targetPosition = target?.position;
  const opening = targetPosition ?? firstTotal;
  const [stretch, setStretch] = useState(() => stretchAround(opening, opening));
  const page = useApi(conversationsApi.messages(conversation, { view, ...stretch })).data;
  const total = page?.total ?? firstTotal;
  const messages = new Map(page?.items.map((message) => [message.position, message]));
  const hasTurns =
    view === "history" && conversation.origin === "hermes" && !conversation.kept_transcript;
  const seeksWords = Boolean(target?.words.length);
  // Following the end would push a hit, or a waterfall as it opens or grows, out of sight.
  const [isHoldingPlace, setHoldingPlace] = useState(isAtTurn || seeksWords);
  const turns = useTurnLines({
    conversation: hasTurns ? conversation : undefined,
    stretch,
    linkedId: turnId,
    isAtLinked: isAtTurn,
    onToggle: setHoldingPlace,
  });
  const [liveTurn] = useContext(LiveTurnsContext);

  const [openFolds] = useState(() => new Map<string, boolean>());
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: total,
    enabled: page !== undefined,
    getScrollElement: () => scroller.current,
    estimateSize: () => USUAL_HEIGHT_PX,
    initialOffset: opening * USUAL_HEIGHT_PX,
    overscan: 6,
    paddingStart: 8,
    paddingEnd: 12,
    anchorTo: isHoldingPlace ? "start" : "end",
    followOnAppend: true,
    scrollEndThreshold: AT_END_PX,
  });

  const isLoaded = page !== undefined;
  useRevealMatch(list, isLoaded && seeksWords ? targetPosition : undefined);
  useLayoutEffect(() => {
    if (!isLoaded || seeksWords) return;
    if (targetPosition === undefined) list.scrollToEnd();
    else list.scrollToIndex(targetPosition, { align: isAtTurn ? "start" : "center" });
  }, [list, isLoaded, seeksWords, targetPosition, isAtTurn]);

  // Asking for the rows also brings the range up to date.
  const rows = list.getVirtualItems();
  const { startIndex, endIndex } = list.range ?? {};
  useEffect(() => {
    if (startIndex === undefined || endIndex === undefined) return;
    setStretch((held) => stretchAround(startIndex, endIndex, held));
  }, [startIndex, endIndex]);

  if (page && !total) {
    return (
      <>
        <Nothing page={page}>{m.transcript.empty}</Nothing>
        {turns.withoutPrompt(null)}
      </>
    );
  }
  const dividers = (position: number) =>
    page?.compactions
      .filter((compaction) => compaction.position === position)
      .map((compaction) => (
        <Divider
          key={compaction.number}
          compaction={compaction}
          words={compaction.number === target?.compaction ? target.words : undefined}
        />
      ));
  const isFollowing = !isHoldingPlace && (!isLoaded || list.isAtEnd());
  const jumpToEnd = () => {
    setHoldingPlace(false);
    list.scrollToEnd();
  };
  return (
    <OpenFolds value={openFolds}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard. */}
      <div className="scroller" ref={scroller} tabIndex={0}>
        <ol style={{ height: list.getTotalSize() }}>
          {rows.map(({ index, start }) => {
            const message = messages.get(index);
            if (!message) return null;
            return (
              <li
                key={`${index}/${message.id}`}
                ref={list.measureElement}
                data-index={index}
                aria-current={
                  (target?.compaction ? index === targetPosition : message.id === target?.id) ||
                  undefined
                }
                style={{ top: start }}
              >
                {turns.withoutPrompt(index)}
                {dividers(index)}
                <MessageRow
                  conversation={conversation}
                  view={view}
                  message={message}
                  target={message.id === target?.id && !isAtTurn ? target : undefined}
                />
                {turns.under(message)}
                {index === total - 1 && dividers(total)}
                {index === total - 1 && turns.withoutPrompt(null)}
              </li>
            );
          })}
        </ol>
      </div>
      <footer>
        <span className={liveTurn && "wide-only"}>
          {m.transcript.place(Math.min((endIndex ?? total) + 1, total), total)}
        </span>
        {liveTurn && <WaitingOn turn={liveTurn} />}
        {isFollowing ? (
          !conversation.kept_transcript && (
            <span className="line">
              {conversation.running && <i className="dot" />}
              <span className={liveTurn && "wide-only"}>{m.transcript.following}</span>
            </span>
          )
        ) : (
          <button type="button" onClick={jumpToEnd}>
            {m.transcript.toEnd}
          </button>
        )}
      </footer>
    </OpenFolds>
  );
}
