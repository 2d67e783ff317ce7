import type { Finding } from "../../api/types";

export type Group = [Finding, ...Finding[]];

const FOLD_FROM = 3;

/** Three or more of one kind, severity and profile share a row. The order is kept. */
export function groupFindings(findings: Finding[]): Group[] {
  const alike = new Map<string, Group>();
  for (const finding of findings) {
    const key = groupKey(finding);
    if (!alike.get(key)?.push(finding)) alike.set(key, [finding]);
  }
  return [...alike.values()].flatMap((group) =>
    group.length >= FOLD_FROM ? [group] : group.map((finding): Group => [finding]),
  );
}

export function groupKey({ kind, severity, profile }: Finding): string {
  return `${kind} ${severity} ${profile}`;
}
