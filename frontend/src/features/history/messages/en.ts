import { plural } from "../../../messages/plural";

export const en = {
  changes: {
    title: "History",
    actions: { added: "Added", changed: "Changed", removed: "Removed" },
    empty: {
      memory: "No change yet. One appears when the agent, or anyone, edits its memory.",
      skill: "No change yet. One appears when the agent, or anyone, edits a skill.",
    },
    inConversation: (title: string) => `in “${title}”`,
    untitled: "in a conversation",
    pruned: "in a conversation since deleted",
    outside: "outside a conversation",
    outsideNote: "No stored call explains it: an editor, the curator or a background review.",
    inexact: "The earlier text is known only as far as the call quotes it.",
    noEarlier: "What it held before, if anything, is not known.",
    noText: "Its text is not known.",
    truncated: "The rest is too long to show.",
    allLines: (n: number) => `Show all ${plural(n, "line")}`,
    older: "Show older",
    count: (n: number) => plural(n, "change"),
    since: (when: string) => `Edits made outside a conversation are known since ${when}.`,
  },
  tools: {
    title: "Tool use",
    period: "Period",
    periods: { "1": "Today (UTC)", "7": "7 days", "30": "30 days", "36500": "All time" },
    empty: "No tool was called in this period.",
    tool: "Tool",
    calls: "Calls",
    failures: "Failed",
    failureRate: "Rate",
    lastCalled: "Last call",
    lastFailure: "Last failure",
  },
};
