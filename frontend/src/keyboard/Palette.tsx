import { type KeyboardEvent, useEffect, useState } from "react";
import { useLocation } from "wouter";
import { conversationApi, MAX_QUERY_CHARS } from "../api/conversations";
import { useApi } from "../api/useApi";
import { ProfileTag } from "../components/Badge";
import { useConversationHref } from "../components/conversationParts";
import { m } from "../messages";
import { Marked } from "../pages/search/Marked";
import { type Match, MOST_OF_A_KIND, useKinds } from "../pages/search/useKinds";
import { holdsAll, wordsOf } from "../pages/search/words";
import { SECTIONS } from "../sections";
import { useHref, useProfile } from "../url";
import { Dialog } from "./Dialog";

interface Option extends Match {
  kind: string;
}

const HITS_REST_MS = 2000;

function useOptions(words: string[]): Option[] {
  const [href, conversationHref, q] = [useHref(), useConversationHref(), words.join(" ")];
  const search = conversationApi.search({ q, profile: useProfile(), limit: MOST_OF_A_KIND });
  const hits = useApi(q ? search : undefined, HITS_REST_MS).data?.items ?? [];
  const kinds = useKinds(words).slice(0, q ? undefined : 1);
  const page = (text: string, href: string) => ({ kind: m.keys.page, text, href, profile: null });
  // The server's lists can still be those for the words of a moment ago, hence the filters.
  return [
    ...SECTIONS.flatMap(({ path, title }) =>
      title && holdsAll(`${title} ${path}`, words) ? page(title, href(`/${path}`)) : [],
    ),
    ...kinds.flatMap(({ title, matches }) =>
      matches
        .filter(({ text }) => holdsAll(text, words))
        .slice(0, MOST_OF_A_KIND)
        .map((match) => ({ ...match, kind: title })),
    ),
    ...hits
      .filter(({ snippet }) => words.some((word) => holdsAll(snippet, [word])))
      .map(({ conversation_id: id, profile, message_id: message, snippet }) => ({
        kind: m.sessions.messages,
        text: snippet,
        href: conversationHref({ id, profile }, { message }),
        profile,
      })),
    ...(q ? [page(m.keys.searchFor(q), href("/search", { q }))] : []),
  ];
}

export function Palette({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const [{ typed, wanted }, setState] = useState({ typed: "", wanted: 0 });
  const words = wordsOf(typed);
  const options = useOptions(words);
  const chosen = Math.min(wanted, options.length - 1);
  const go = (option: Option | undefined) => {
    onClose();
    if (option) navigate(option.href);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // An input method takes these keys to choose its characters.
    if (event.nativeEvent.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) setState({ typed, wanted: (chosen + step + options.length) % options.length });
    else go(options[chosen]);
  };
  useEffect(() => {
    document.getElementById(`option-${chosen}`)?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  return (
    <Dialog label={m.keys.palette} onClose={onClose}>
      <input
        role="combobox"
        aria-label={m.keys.palette}
        aria-controls="options"
        aria-expanded
        aria-activedescendant={`option-${chosen}`}
        placeholder={m.keys.palette}
        maxLength={MAX_QUERY_CHARS}
        value={typed}
        onChange={(event) => setState({ typed: event.target.value, wanted: 0 })}
        onKeyDown={onKeyDown}
      />
      <div id="options" role="listbox" aria-label={m.search.title}>
        {options.map((option, index) => (
          <button
            key={option.kind + option.href + option.profile + option.text}
            id={`option-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === chosen}
            onClick={() => go(option)}
          >
            <span>{words.length ? <Marked text={option.text} words={words} /> : option.text}</span>
            <ProfileTag profile={option.profile} />
            <span className="muted">{option.kind}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
