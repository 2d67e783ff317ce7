import type { Match, Matches } from "./feature";

// A quotation mark that does not enclose whole words is plain text.
const TERM = /["“]([^"“”]*[^"“”\s][^"“”]*)["”](?!\S)|(\S+)/g;
const MOST_MARKS = 500;

/** Returns the words of a query. A phrase in quotation marks counts as one. */
export function wordsOf(query: string): string[] {
  const found = [...query.toLowerCase().matchAll(TERM)];
  return found.map(([whole, phrase]) => phrase?.trim().replace(/\s+/g, " ") ?? whole);
}

export function queryOf(words: string[]): string {
  return words.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ");
}

export function holdsAll(text: string, words: string[]): boolean {
  const folded = text.toLowerCase().replace(/\s+/g, " ");
  return words.every((word) => folded.includes(word));
}

export function holdsAny(text: string, words: string[]): boolean {
  return words.some((word) => holdsAll(text, [word]));
}

/** Cuts the text into pieces, so that every second piece is one of the words. */
export function splitAt(text: string, words: string[]): string[] {
  if (!words.length) return [text];
  const patterns = [...words]
    .sort((a, b) => b.length - a.length)
    .map((word) => {
      // A very short word is marked inside others only where it never stands alone.
      const alone = /^[a-z0-9]{1,2}$/.test(word) && `(?<![a-z0-9])${word}(?![a-z0-9])`;
      if (alone && new RegExp(alone, "i").test(text)) return alone;
      return word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+");
    });
  const pieces = text.split(new RegExp(`(${patterns.join("|")})`, "i"));
  return [...pieces.slice(0, 2 * MOST_MARKS), pieces.slice(2 * MOST_MARKS).join("")].slice(
    0,
    pieces.length,
  );
}

/** Searches a list that is short enough to be fetched whole. `href` is the list's own page. */
export function matchesAmong(all: Match[], words: string[], href: string): Matches {
  const matches = all.filter(({ text }) => holdsAll(text, words));
  return { matches, total: matches.length, href };
}
