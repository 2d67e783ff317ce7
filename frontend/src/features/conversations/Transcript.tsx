import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import useSWR from "swr";
import { fetchJson } from "../../api/client";
import type { UrlValue } from "../../api/route";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Loaded, Nothing } from "../../components/Loaded";
import { conversationsApi, type View } from "./api";
import { Divider } from "./Divider";
import { MessageRow } from "./MessageRow";
import { m } from "./messages";
import { stretchAround } from "./stretch";

const USUAL_HEIGHT_PX = 56;
const AT_END_PX = 24;

type MessagePage = Schemas["MessagePage"];

interface Props {
  conversation: Schemas["ConversationDetail"];
  view: View;
}

/** Opens at a message, or else at the end. */
export function Transcript({ messageId, ...props }: Props & { messageId: UrlValue | undefined }) {
  const place = messageId ? { around: messageId } : { order: "desc" as const };
  const query = { view: props.view, limit: 1, ...place };
  const { url } = conversationsApi.messages(props.conversation, query);
  const { data, error } = useSWR<MessagePage, Error>(url, fetchJson, { revalidateOnFocus: false });
  return (
    <section className="panel transcript" aria-label={m.transcript.title}>
      <Loaded answer={{ data: data && { page: data }, error }}>
        {({ page }) => (
          <Scroller
            {...props}
            firstTotal={page.total}
            target={messageId ? page.items[0]?.position : undefined}
          />
        )}
      </Loaded>
    </section>
  );
}

interface ScrollerProps extends Props {
  firstTotal: number;
  target: number | undefined;
}

/** Holds only the messages near those on screen, so its cost is the same at any length. */
function Scroller({ conversation, view, firstTotal, target }: ScrollerProps) {
  const opening = target ?? firstTotal;
  const [stretch, setStretch] = useState(() => stretchAround(opening, opening));
  const page = useApi(conversationsApi.messages(conversation, { view, ...stretch })).data;
  const total = page?.total ?? firstTotal;
  const messages = new Map(page?.items.map((message) => [message.position, message]));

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
    anchorTo: "end",
    followOnAppend: true,
    scrollEndThreshold: AT_END_PX,
  });

  const isLoaded = page !== undefined;
  useLayoutEffect(() => {
    if (!isLoaded) return;
    if (target === undefined) list.scrollToEnd();
    else list.scrollToIndex(target, { align: "center" });
  }, [list, isLoaded, target]);

  const { startIndex, endIndex } = list.range ?? {};
  useEffect(() => {
    if (startIndex === undefined || endIndex === undefined) return;
    setStretch((held) => stretchAround(startIndex, endIndex, held));
  }, [startIndex, endIndex]);

  if (page && !total) return <Nothing page={page}>{m.transcript.empty}</Nothing>;
  const dividers = (position: number) =>
    page?.compactions
      .filter((compaction) => compaction.position === position)
      .map((compaction) => <Divider key={compaction.number} compaction={compaction} />);
  const rows = list.getVirtualItems();
  const isFollowing = !isLoaded || list.isAtEnd();
  return (
    <>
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
                aria-current={index === target || undefined}
                style={{ top: start }}
              >
                {dividers(index)}
                <MessageRow
                  conversation={conversation}
                  view={view}
                  message={message}
                  isTarget={index === target}
                />
                {index === total - 1 && dividers(total)}
              </li>
            );
          })}
        </ol>
      </div>
      <footer>
        <span>{m.transcript.place(Math.min((endIndex ?? total) + 1, total), total)}</span>
        {isFollowing ? (
          <span className="line">
            {conversation.running && <i className="dot" />}
            {m.transcript.following}
          </span>
        ) : (
          <button type="button" onClick={() => list.scrollToEnd()}>
            {m.transcript.toEnd}
          </button>
        )}
      </footer>
    </>
  );
}
