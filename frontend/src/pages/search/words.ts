export function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

export function holdsAll(text: string, words: string[]): boolean {
  const folded = text.toLowerCase();
  return words.every((word) => folded.includes(word));
}

/** The text in pieces, of which every second one is one of the words. */
export function splitAt(text: string, words: string[]): string[] {
  const plain = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text.split(new RegExp(`(${plain.sort((a, b) => b.length - a.length).join("|")})`, "i"));
}
