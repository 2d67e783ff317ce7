// Findings are worded from their facts. Figures and lists of names arrive formatted.
import type { Finding, Problem } from "../../api/types";
import { plural } from "./plural";

const about = (estimated: boolean) => (estimated ? "about " : "");
const job = (name: string) => `The job “${name}”`;
const conversation = (name: string) => `The conversation “${name}”`;

const groups: Record<Finding["kind"], (n: number) => string> = {
  gateway_down: (n) => `The gateway has ${n} faults.`,
  scheduler_down: (n) => `${n} schedulers are down.`,
  cron_failing: (n) => `${n} jobs failed on their last run.`,
  cron_overdue: (n) => `${n} jobs are overdue.`,
  cron_never_fires: (n) => `${n} jobs are enabled but can never fire.`,
  cron_undelivered: (n) => `The results of ${n} jobs were not delivered.`,
  context_high: (n) => `${n} conversations nearly fill their context window.`,
  never_compacted: (n) => `${n} very large conversations have never been compacted.`,
  compaction_loop: (n) => `${n} conversations are compacted again and again.`,
  tool_loop: (n) => `${n} conversations keep repeating a tool call.`,
  provider_errors: (n) => `Calls to ${n} providers are failing.`,
  spend_spike: (n) => `Spend has ${n} spikes.`,
  over_budget: (n) => `${n} budgets need attention.`,
  unpriced_usage: (n) => `${n} models in use have no price.`,
  memory_leak: (n) => `${n} processes keep growing.`,
  orphan_processes: (n) => `Processes were left behind in ${n} profiles.`,
  memory_full: (n) => `${n} memory stores are nearly full.`,
  skill_broken: (n) => `${n} skills have a fault.`,
  database_growth: (n) => `${n} databases are large or growing fast.`,
  source_unreadable: (n) => `${n} sources have a problem.`,
};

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

export const findings = {
  title: "Needs attention",
  allClear: "All clear",
  checked: "Gateway, cron, conversations, providers, spend, processes and files were checked.",
  scanning:
    "Conversations, providers, spend and processes are checked once the home has been scanned.",
  severity: { critical: "Critical", warning: "Warning", info: "Note" },
  tab: (open: number, title: string) => (open ? `(${open}) ${title}` : title),
  since: "first seen",
  groups,
  expand: "Show each",
  collapse: "Fold",
  copyCommand: "Copy the command",
  snooze: "Snooze",
  snoozeFor: { 1: "1 hour", 24: "1 day", 168: "1 week", 720: "30 days" },
  snoozed: (n: number) => `${n} snoozed`,
  wakes: "wakes",
  wake: "Wake",
  gateway: {
    down: "The gateway is down.",
    unresponsive: "The gateway is not responding.",
    platformFailed: (platform: string) => `The gateway has given up connecting to ${platform}.`,
    silence: (platforms: string) => `Messages on ${platforms} get no reply.`,
    fixes: {
      down: "Start the gateway.",
      unresponsive: "Restart the gateway.",
      platform_failed: "Check the platform's settings, then restart the gateway.",
    },
  },
  scheduler: {
    states: {
      stopped: "The cron scheduler has stopped",
      stalled: "The cron scheduler has stalled",
      failing: "The cron scheduler's ticks are failing",
      never_started: "No cron scheduler has been started",
    },
    text: (state: string, jobs: number) => `${state}, so ${plural(jobs, "job")} will not run.`,
    overdue: (names: string) => `Overdue: ${names}.`,
    waiting: (names: string) => `Not yet due: ${names}.`,
    fixes: {
      start: "Start the gateway, which runs the scheduler.",
      restart: "Restart the gateway, which runs the scheduler.",
      install: "Install the gateway, which runs the scheduler.",
    },
  },
  failing: {
    text: (name: string) => `${job(name)} failed on its last run.`,
    fix: "Fix the cause of the error, then run it again.",
  },
  overdue: {
    text: (name: string) => `${job(name)} is overdue.`,
    fix: "See what is holding up the scheduler, or run it now.",
  },
  neverFires: {
    text: (name: string) => `${job(name)} is enabled but can never fire.`,
    fix: "Give it a new schedule, or remove it.",
  },
  undelivered: {
    text: (name: string) => `${job(name)} ran, but its result was not delivered.`,
    fix: "Reconnect the platform, or deliver it elsewhere.",
  },
  contextHigh: {
    text: (name: string, fill: string, estimated: boolean) =>
      `${conversation(name)} fills ${about(estimated)}${fill} of its context window.`,
    detail: (tokens: string, window: string) => `${tokens} of ${window} tokens`,
    fix: "Send /compress in it, or /new to start afresh.",
  },
  neverCompacted: {
    text: (name: string, tokens: string, estimated: boolean) =>
      `${conversation(name)} holds ${about(estimated)}${tokens} tokens and has never been compacted.`,
    fix: "Every call sends all of it. Compact it, or start a new one.",
  },
  compactionLoop: {
    text: (name: string, times: number, minutes: number) =>
      `${conversation(name)} was compacted ${times} times in ${plural(minutes, "minute")}.`,
    fix: "Compaction is freeing too little. Send /new, or choose a model with a larger window.",
  },
  toolLoop: {
    identical: (name: string, tools: string, times: number) =>
      `${conversation(name)} has called ${tools} ${times} times in a row with the same arguments and result.`,
    failing: (name: string, tools: string, times: number) =>
      `${conversation(name)} has called ${tools} ${times} times in a row and failed each time.`,
    fix: "Interrupt it. To have Hermes do so, turn on its hard stop.",
  },
  provider: {
    text: (provider: string, calls: number, minutes: number, answered: boolean) =>
      `${plural(calls, "call")} to the provider ${provider} failed in ${plural(minutes, "minute")}` +
      (answered ? "." : ", and none has succeeded since."),
    fix: "Wait, or switch to another provider.",
    refusedFix: "Check its key and its credit.",
  },
  spike: {
    hour: (spent: string, usual: string) =>
      `${spent} was spent in the last hour, and a busy hour usually costs ${usual}.`,
    day: (spent: string, usual: string) =>
      `${spent} was spent in the last 24 hours, and a busy day usually costs ${usual}.`,
    fix: "See which conversation spent it, and stop it if it is running away.",
  },
  budget: {
    periods: { day: "The daily budget", month: "The monthly budget" },
    states: {
      exceeded: "is exceeded",
      near: "is nearly spent",
      on_course_to_exceed: "is on course to be exceeded",
    },
    text: (budget: string, state: string, spent: string, limit: string, atLeast: boolean) =>
      `${budget} ${state}: ${atLeast ? "at least " : ""}${spent} of ${limit}.`,
    fix: "Nothing here stops Hermes from spending. Pause jobs, or choose a cheaper model.",
  },
  unpriced: {
    text: (model: string, tokens: string, days: number) =>
      `${model} has no price, so costs leave out its ${tokens} tokens of the last ${days} days.`,
    fix: "Give its rates under [prices] in the config: 0 for a local model.",
  },
  leak: {
    text: (name: string, rate: string, rss: string) =>
      `${name} is growing at ${rate}, and holds ${rss}.`,
    fix: "Restart it to get the memory back.",
  },
  orphans: {
    text: (n: number, rss: string) =>
      `Hermes has left ${plural(n, "process", "processes")} behind, holding ${rss}.`,
    fix: "End those that you did not mean to keep.",
  },
  memory: {
    text: (file: string, fill: string, chars: string, limit: string) =>
      `${file} is ${fill} full: ${chars} of ${limit} characters.`,
    fix: "Ask the agent to consolidate it, or raise the limit.",
  },
  skill: {
    dropped: (name: string) => `The skill “${name}” is not loaded by Hermes.`,
    faulty: (name: string) => `The skill “${name}” has a fault in its front matter.`,
    shadowed: (by: string) => `The skill in ${by} has the same name and comes first.`,
    fix: (path: string) => `Edit ${path}.`,
  },
  database: {
    growth: (grown: string, size: string) => `state.db grew by ${grown} within a day, to ${size}.`,
    wal: (size: string) => `The write-ahead log of state.db has reached ${size}.`,
    size: (size: string) => `state.db has reached ${size}.`,
    free: (size: string) => `Its disk has ${size} free.`,
    fix: "Prune old sessions, then run “hermes sessions optimize” to give the space back.",
    walFix: "Close any program that keeps the database open, then restart the gateway.",
  },
  source: {
    text: (source: string, kind: Problem["kind"]) => `${source} ${sourceStates[kind][0]}.`,
    fix: (kind: Problem["kind"]) => sourceStates[kind][1],
  },
};
