import type { Problem } from "../../../api/types";

const sourceStates: Record<Problem["kind"], [string, string]> = {
  missing: ["is missing", "Check the path and its mount."],
  corrupt: ["is damaged", "Repair it, or restore it from a backup."],
  unreadable: ["cannot be used", "Check its permissions and the free space on its disk."],
  busy: ["is locked or too slow", "If this lasts, find the program that holds the lock."],
  too_large: ["is too large to read", "Make it smaller."],
  unknown_version: ["has an unknown format", "Upgrade hermes-watch."],
  stopped: ["is not working", "See the log of hermes-watch."],
  partial: ["is still being read", "Wait for the first scan."],
};

export const en = {
  needsAttention: {
    title: "Needs attention",
    allClear: "All clear",
    checked: "Gateway, cron, conversations, providers, spend, processes and files were checked.",
    notChecked: "Unchecked",
    unchecked: {
      unfinished: "Some checks have not finished. Most wait until the home has been scanned.",
      gateway_unseen: "The gateway cannot be seen from here, so it may be down.",
      gateway_stopped: "The gateway was stopped, so it answers no messages.",
      partial_sum: "The budgets lack some of the spend of another machine.",
    },
    ignored: (kinds: string) => `The config turns off ${kinds}.`,
    snoozedThere: "Some findings are still open, but snoozed.",
    snoozedBadge: "Snoozed",
    onlySnoozed: (n: number) =>
      n === 1
        ? "1 finding is still open, but snoozed."
        : `${n} findings are still open, but snoozed.`,
    severity: { critical: "Critical", warning: "Warning", info: "Note" },
    tab: (open: number, title: string) => (open ? `(${open}) ${title}` : title),
    since: "began",
    expand: "Show each",
    collapse: "Fold",
    copyCommand: "Copy the command",
    snooze: "Snooze",
    snoozeFor: { 1: "1 hour", 24: "1 day", 168: "1 week", 720: "30 days" },
    snoozed: (n: number) => `${n} snoozed`,
    wakes: "wakes",
    wake: "Wake",
  },
  findings: {
    config_invalid: {
      text: (file: string) => `${file} cannot be used, so the last good settings stay.`,
      fix: "Correct the file. Until then, hermes-watch cannot be started again.",
    },
    config_needs_restart: {
      text: (file: string, names: string) =>
        `${file} changes ${names}, which only a restart applies.`,
      fix: "Restart hermes-watch.",
    },
    source_unreadable: {
      text: (source: string, kind: Problem["kind"]) => `${source} ${sourceStates[kind][0]}.`,
      fix: (kind: Problem["kind"]) => sourceStates[kind][1],
      group: (n: number) => `${n} sources have a problem.`,
    },
  },
};
