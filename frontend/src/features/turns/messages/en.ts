import { count } from "../../../messages/numbers";
import { plural } from "../../../messages/plural";

export const en = {
  turns: {
    title: "Turns",
    lead: "Each prompt, with what it cost and where its time went.",
    empty: "No turns yet. Start one with `hermes chat`, and it appears here.",
    total: (n: number) => plural(n, "turn"),
    order: "Order",
    orders: { started_at: "Latest", duration_s: "Slowest", cost_usd: "Costliest" },
    stateFilters: { failed: "Failed", interrupted: "Interrupted", live: "In progress" },
    states: {
      running: "Running",
      waiting_for_user: "Waiting for you",
      stalled: "Stalled",
      completed: "Completed",
      interrupted: "Interrupted",
      failed: "Failed",
    },
    prompt: "Prompt",
    noPrompt: "(no prompt stored)",
    split: "Where the time went",
    duration: "Duration",
    started: "Started",
    noDuration: "Duration unknown",
    noCost: "cost unknown",
    ownCost: "This turn's own calls, without its subagents",
    parts: {
      model: "model",
      tool: "tools",
      retry: "retries",
      waiting: "waiting for you",
      compaction: "compaction",
    },
    awaited: {
      model: "waiting for the model",
      retry: "waiting to retry",
      tool: "running a tool",
      approval: "to approve",
      question: "to answer",
      compaction: "compacting its context",
      subagent: "waiting for a subagent",
    },
    soFar: (time: string) => `for ${time}`,
    steps: "Steps",
    kinds: {
      model: "Model",
      retry: "Retry",
      tool: "Tool",
      approval: "Approval",
      compaction: "Compaction",
      subagent: "Subagent",
    },
    cacheMiss: (about: string) => `Cache miss: ${about}`,
    size: (prompt: string, output: string) => `${prompt} in, ${output} out`,
    statuses: { running: "running", waiting: "waiting", error: "failed", no_result: "no result" },
    approvals: { approved: "approved", denied: "denied", timed_out: "expired" },
    untimed: "not timed",
    ended: "Hermes ended it with:",
    noEnd: "It has no recorded end. Its process was stopped, or a new prompt replaced it.",
    timedBy: {
      plugin: "Timed by the plugin.",
      log: "Timed from Hermes's log.",
      nothing: "No log has this turn, so the times of its steps are unknown.",
    },
    link: "Link to this turn",
    skipped: (n: number) => `Skipped in the logs as odd or torn: ${plural(n, "line")}.`,
    plugin: {
      adds: "The optional plugin would show pending approvals, time them, and alert you to them.",
      absent: "It has recorded nothing here.",
      absentIn: (profiles: string) => `Profiles without it: ${profiles}.`,
      mayBeApproval:
        "Without the plugin, a command that waits for your approval looks like one that runs.",
      splitsWait: "The log has one time for an approval and its command. The plugin times each.",
      install: "To add it:",
    },
  },
  findings: {
    turn_stalled: {
      text: (name: string) => `The conversation “${name}” has stalled.`,
      model: (limit: string) =>
        `It has waited over ${limit} for the model, which is past Hermes's own time limit.`,
      tool: (tool: string | null, limit: string) =>
        `It has waited over ${limit} for ${tool ? `the tool ${tool}` : "a tool"}, which is past Hermes's own time limit.`,
      inTerminal: "Press Ctrl+C in its terminal.",
      inChat: "Send /stop in its chat. If that does nothing, restart the gateway.",
      group: (n: number) => `${n} conversations have stalled.`,
    },
    turns_failing: {
      all: (turns: number) =>
        `The last ${count(turns)} turns failed, so the agent is not answering.`,
      one: (name: string, turns: number) =>
        `The last ${count(turns)} turns of the conversation “${name}” failed.`,
      allFix: "Fix the cause that the log gives, then send a message to try it.",
      oneFix: "Other conversations work. Send /undo in this one, or /new to start afresh.",
      group: (n: number) => `Turns keep failing in ${n} conversations.`,
    },
    approval_expired: {
      text: (name: string, commands: number) =>
        `${plural(commands, "command")} in the conversation “${name}” did not run, because no approval came in time.`,
      fix: "Ask the agent to try again. To have more time, raise approvals.timeout.",
      group: (n: number) => `Approvals expired in ${n} conversations.`,
    },
    approval_waiting: {
      text: (name: string) => `A command in the conversation “${name}” waits for your approval.`,
      expires: (time: string) => `Hermes refuses it at ${time}.`,
      inTerminal: "Answer in its terminal.",
      inChat: "Send /approve or /deny in its chat.",
      group: (n: number) => `${n} commands wait for your approval.`,
    },
  },
};
