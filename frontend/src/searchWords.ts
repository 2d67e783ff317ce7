import type { Match, Matches } from "./feature";

export function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

export function holdsAll(text: string, words: string[]): boolean {
  const folded = text.toLowerCase();
  return words.every((word) => folded.includes(word));
}

/** Cuts the text into pieces, so that every second piece is one of the words. */
export function splitAt(text: string, words: string[]): string[] {
  const plain = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text.split(new RegExp(`(${plain.sort((a, b) => b.length - a.length).join("|")})`, "i"));
}

/** Searches a list that is short enough to be fetched whole. `href` is the list's own page. */
export function matchesAmong(all: Match[], words: string[], href: string): Matches {
  const matches = all.filter(({ text }) => holdsAll(text, words));
  return { matches, total: matches.length, href };
}
