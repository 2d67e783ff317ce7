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
    provider_errors: {
      text: (provider: string, calls: number, minutes: number, answered: boolean) =>
        `${plural(calls, "call")} to the provider ${provider} failed in ${plural(minutes, "minute")}` +
        (answered ? "." : ", and none has succeeded since."),
      fix: "Wait, or switch to another provider.",
      refusedFix: "Check its key and its credit.",
      group: (n: number) => `Calls to ${n} providers are failing.`,
    },
  },
};
