import type { Schemas } from "../../api/types";

type Line = Schemas["DiffLine"];

/** Pairs a removed line with its replacement, in a block that adds as many as it removes. */
export function counterparts(lines: Line[]): Map<number, string> {
  const found = new Map<number, string>();
  const signs = lines.map(({ kind }) => kind[0]).join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(r+)(a*)/g)) {
    if (removed.length !== added.length) continue;
    for (let old = index; old < index + removed.length; old++) {
      found.set(old, lines[old + removed.length]?.text ?? "");
      found.set(old + removed.length, lines[old]?.text ?? "");
    }
  }
  return found;
}

/** Cuts `text` into the words that `other` starts with, those that differ, and its shared end. */
export function aroundDifference(text: string, other: string): [string, string, string] {
  const [own, theirs] = [text.split(/(\s+)/), other.split(/(\s+)/)];
  const most = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === theirs[start]) start++;
  while (start + end < most && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from: number, to?: number) => own.slice(from, to).join("");
  return [part(0, start), part(start, own.length - end), part(own.length - end)];
}
