import { type KeyboardEvent, useEffect, useState } from "react";
import { useLocation } from "wouter";
import { ProfileTag } from "../../components/Badge";
import { Dialog } from "../../components/Dialog";
import { Marked } from "../../components/Marked";
import type { Match } from "../../feature";
import { SECTIONS } from "../../features";
import {
  MATCHES_PER_GROUP,
  MAX_QUERY_CHARS,
  useMatchGroups,
  useMessageMatches,
} from "../../features/conversations";
import { m } from "../../messages";
import { holdsAll, queryOf, wordsOf } from "../../searchWords";
import { useHref } from "../../url";

interface Option extends Match {
  kind: string;
}

function useOptions(words: string[]): Option[] {
  const [href, q] = [useHref(), queryOf(words)];
  // Before anything is typed, only the first group is offered: the latest conversations.
  const groups = useMatchGroups(words).slice(0, q ? undefined : 1);
  const messages = useMessageMatches(words);
  const page = (text: string, href: string) => ({ kind: m.keys.page, text, href, profile: null });
  // The matches are filtered again, because the server's can be for the words of a moment ago.
  return [
    ...SECTIONS.flatMap(({ path, title }) =>
      title && holdsAll(`${title} ${path}`, words) ? page(title, href(`/${path}`)) : [],
    ),
    ...groups.flatMap(({ title, matches }) =>
      matches
        .filter(({ text }) => holdsAll(text, words))
        .slice(0, MATCHES_PER_GROUP)
        .map((match) => ({ ...match, kind: title })),
    ),
    ...messages.matches.map((match) => ({ ...match, kind: messages.title })),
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
      <div id="options" role="listbox" aria-label={m.keys.results}>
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
