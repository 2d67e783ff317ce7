import { Link } from "wouter";
import type { Schemas } from "../../../api/types";
import { Badge, ProfileTag } from "../../../components/Badge";
import { Ago } from "../../../components/figures";
import { Loaded, Nothing } from "../../../components/Loaded";
import { Page } from "../../../components/Page";
import { Pager } from "../../../components/Pager";
import { Empty, Panel } from "../../../components/Panel";
import { useParams } from "../../../url";
import { conversationsApi } from "../api";
import { m } from "../messages";
import { speaker } from "../speaker";
import { keyOf, useHitHref, useHits } from "./useHits";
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
          <Messages key={request.url} q={q} profile={profile} cursor={cursor} />
        </>
      ) : (
        <Panel>
          <Empty>{m.search.hint}</Empty>
        </Panel>
      )}
    </Page>
  );
}

function Messages(props: { q: string; profile: string | undefined; cursor: string | undefined }) {
  const { isLooking, ...answer } = useHits(props);
  const href = useHitHref(props.q);
  return (
    <Loaded answer={answer}>
      {(page) => (
        <Panel
          title={m.conversations.messages}
          note={
            <Pager
              total={m.search.total(page.total, page.total_is_exact)}
              next={isLooking ? null : page.next}
            />
          }
        >
          {!page.items.length && !page.next && <Nothing page={page}>{m.search.none}</Nothing>}
          <ul className="rows">
            {page.items.map((hit) => (
              <Hit key={keyOf(hit)} hit={hit} href={href(hit)} words={wordsOf(props.q)} />
            ))}
          </ul>
          {isLooking && <p className="empty loading">{m.search.looking}</p>}
        </Panel>
      )}
    </Loaded>
  );
}

function Hit({ hit, href, words }: { hit: Schemas["Hit"]; href: string; words: string[] }) {
  const { conversation_id: id, profile } = hit;
  const who = hit.tool ? <code>{hit.tool}</code> : speaker(hit);
  return (
    <li>
      <Link className="hit" href={href}>
        <span className="spread">
          <span className="line">
            <span className="name">{hit.title ?? id}</span>
            <ProfileTag profile={profile} />
            {hit.removed_at && <Badge>{m.removed.badges.whole}</Badge>}
          </span>
          <span className="faint">
            {hit.part === "reasoning" ? m.transcript.reasoning : who} ·{" "}
            <Ago time={hit.created_at} />
          </span>
        </span>
        <span className="muted">
          <Marked text={hit.snippet} words={words} />
        </span>
      </Link>
    </li>
  );
}
