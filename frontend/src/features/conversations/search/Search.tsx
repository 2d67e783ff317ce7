import { Link } from "wouter";
import type { Schemas } from "../../../api/types";
import { useApi } from "../../../api/useApi";
import { Badge, ProfileTag } from "../../../components/Badge";
import { Ago } from "../../../components/figures";
import { Loaded, Nothing } from "../../../components/Loaded";
import { Page } from "../../../components/Page";
import { Pager } from "../../../components/Pager";
import { Empty, Panel } from "../../../components/Panel";
import { useParams } from "../../../url";
import { conversationsApi } from "../api";
import { useConversationHref } from "../conversationParts";
import { m } from "../messages";
import { speaker } from "../speaker";
import { SEARCH_REST_MS } from "./useMessageMatches";
import "./search.css";
import { Marked } from "../../../components/Marked";
import { wordsOf } from "../../../searchWords";
import { OtherMatches } from "./OtherMatches";

export function Search() {
  const [{ q = "", profile, cursor }] = useParams();
  const words = wordsOf(q);
  const request = conversationsApi.search({ q, profile, cursor });
  return (
    <Page title={m.search.title} requests={words.length ? [request] : undefined}>
      {words.length ? (
        <>
          {!cursor && <OtherMatches words={words} />}
          <Messages request={request} words={words} />
        </>
      ) : (
        <Panel>
          <Empty>{m.search.hint}</Empty>
        </Panel>
      )}
    </Page>
  );
}

function Messages(props: { request: ReturnType<typeof conversationsApi.search>; words: string[] }) {
  return (
    <Loaded answer={useApi(props.request, SEARCH_REST_MS)}>
      {(page) => (
        <Panel
          title={m.conversations.messages}
          note={<Pager total={m.search.total(page.total, page.total_is_exact)} next={page.next} />}
        >
          {!page.items.length && (
            <Nothing page={page}>{page.next ? m.search.noneYet : m.search.none}</Nothing>
          )}
          <ul className="rows">
            {page.items.map((hit) => (
              <Hit
                key={`${hit.profile}/${hit.conversation_id}/${hit.message_id}`}
                hit={hit}
                words={props.words}
              />
            ))}
          </ul>
        </Panel>
      )}
    </Loaded>
  );
}

function Hit({ hit, words }: { hit: Schemas["Hit"]; words: string[] }) {
  const { conversation_id: id, profile, message_id: message } = hit;
  return (
    <li>
      <Link className="hit" href={useConversationHref()({ id, profile }, { message })}>
        <span className="spread">
          <span className="line">
            <span className="name">{hit.title ?? id}</span>
            <ProfileTag profile={profile} />
            {hit.removed_at && <Badge>{m.removed.badges.whole}</Badge>}
          </span>
          <span className="faint">
            {hit.tool ? <code>{hit.tool}</code> : speaker(hit)} · <Ago time={hit.created_at} />
          </span>
        </span>
        <span className="muted">
          <Marked text={hit.snippet} words={words} />
        </span>
      </Link>
    </li>
  );
}
