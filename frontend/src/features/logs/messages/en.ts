import { count } from "../../../messages/numbers";
import { plural } from "../../../messages/plural";

export const en = {
  logs: {
    title: "Logs",
    lead: "A live tail of agent.log and its rotated copies, newest first.",
    empty: "Nothing is logged yet. Hermes writes to `logs/agent.log` whenever it runs.",
    noRepeats: "No warnings or errors.",
    search: "Filter by words",
    level: "Least level",
    levels: { info: "Info", warning: "Warnings", error: "Errors" },
    show: "Show",
    views: { tail: "Tail", groups: "Grouped errors" },
    order: "Order",
    orders: { level: "Gravest first", count: "Most repeated first", last_at: "Latest first" },
    conversation: "Conversation id",
    onlyConversation: "Show only this conversation",
    openConversation: "Open the conversation",
    onlyRepeats: "Repeats of one message ✕",
    repeats: "repeats",
    records: (n: number) => plural(n, "record"),
    groups: (n: number) => plural(n, "group"),
    times: (n: number) => `${count(n)}×`,
    inSessions: (n: number) => `in ${plural(n, "session")}`,
    first: "first",
    last: "last",
    pause: "Pause",
    resume: "Resume",
    waiting: (n: number) => `Show ${plural(n, "new record")}`,
    more: "Show the rest",
    less: "Show less",
    truncated: "The rest of this record is too long to show.",
  },
  findings: {
    log_errors: {
      new: (source: string, times: number) =>
        `${source} has logged a new error ${plural(times, "time")}.`,
      surge: (source: string, times: number) =>
        `${source} has logged one error ${count(times)} times in the last hour.`,
      usual: (perHour: number) => `It usually comes ${perHour} times an hour.`,
      fix: "Read it in the log, and see what changed when it began.",
      group: (n: number) => `${n} errors in the log are new or have surged.`,
    },
  },
};
