import { plural } from "../../../messages/plural";

export const en = {
  activity: {
    title: "Activity",
    tab: "Actions",
    lead: "Every command, file, URL and message, across conversations.",
    empty: "The agent has called no tool yet.",
    total: (n: number) => plural(n, "action"),
    search: "Filter by command, path or error",
    kind: "Kind",
    allKinds: "All kinds",
    kinds: {
      command: "Command",
      file_write: "File written",
      file_read: "File read",
      web: "Web",
      message: "Message",
      other: "Other",
    },
    outcome: "Outcome",
    allOutcomes: "All outcomes",
    outcomes: { ok: "ok", error: "failed", running: "running", unknown: "no result" },
    approvals: { approved: "Approved", denied: "Denied", timed_out: "Not answered" },
    project: "Project",
    allProjects: "All projects",
    export: "Export CSV",
    tooMany: (most: string) => `Narrow the list to ${most} rows to export it.`,
    reply: "reply",
    since: "From",
    until: "To",
    askedBy: "Asked by",
    viaSubagent: "subagent",
    openCall: "Open the call",
    noConversation: "No conversation is known for it.",
    wholeFile: "The file was written whole. What it held before is not recorded.",
    notApplied: "The call did not succeed, so this may never have reached the file.",
    noDiff: "The transcript does not hold what was written.",
  },
  findings: {
    replies_undelivered: {
      text: (platform: string, replies: number) =>
        `${plural(replies, "reply", "replies")} could not be sent on ${platform}.`,
      fix: "Read them in their conversations, and check that the bot may write there.",
      group: (n: number) => `Replies could not be sent on ${n} platforms.`,
    },
  },
};
