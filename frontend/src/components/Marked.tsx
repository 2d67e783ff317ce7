import { splitAt } from "../searchWords";

export function Marked({ text, words }: { text: string; words: string[] }) {
  return splitAt(text, words).map((piece, index) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: pieces have no other identity.
    index % 2 ? <mark key={index}>{piece}</mark> : piece,
  );
}
