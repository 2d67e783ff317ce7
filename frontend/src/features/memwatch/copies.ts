import type { Schemas } from "../../api/types";

export type Running = Schemas["RunningProcess"];
type Resources = Schemas["Resources"];

function add(a: Resources, b: Resources): Resources {
  const sum = (x: number | null, y: number | null) => (x === null || y === null ? null : x + y);
  return {
    processes: a.processes + b.processes,
    rss_kb: a.rss_kb + b.rss_kb,
    cpu_percent: sum(a.cpu_percent, b.cpu_percent),
    threads: sum(a.threads, b.threads),
    descriptors: sum(a.descriptors, b.descriptors),
  };
}

/** Repeated siblings become one row with their sums, and their descendants are left out. */
export function foldCopies(rows: Running[]): Running[] {
  const folded = new Map<number, Running>();
  let hiddenBelow = Infinity;
  for (const row of rows) {
    if (row.depth > hiddenBelow) continue;
    hiddenBelow = row.repeated ? row.depth : Infinity;
    const first = row.repeated ? folded.get(row.first_copy_pid) : undefined;
    const sums = first && { own: add(first.own, row.own), tree: add(first.tree, row.tree) };
    const orphaned = row.orphaned || Boolean(first?.orphaned);
    folded.set(first?.pid ?? row.pid, { ...(first ?? row), ...sums, orphaned });
  }
  return [...folded.values()];
}
