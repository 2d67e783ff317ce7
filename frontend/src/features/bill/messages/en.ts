import { plural } from "../../../messages/plural";

export const en = {
  change: {
    title: "What changed",
    up: (usd: string) => `Up ${usd}.`,
    down: (usd: string) => `Down ${usd}.`,
    same: "No change.",
    against: (after: string, before: string) => `${after}, against ${before} in the period before.`,
    nothingBefore: "There is no earlier period to compare with yet.",
    periods: (after: string, before: string) => `${after}, against ${before}.`,
    recordsBegin: (time: string) => `The records begin at ${time}.`,
    unpriced: "Usage with no price counts as no cost.",
    rest: (usd: string) => `Everything else (${usd}).`,
    sentence: (subject: string, predicate: string, usd: string) =>
      `${subject} ${predicate} (${usd}).`,
    inTask: (subject: string, task: string) => `${subject}, in ${task},`,
    workloads: {
      cron_job: (name: string) => `The job ${name}`,
      project: (name: string) => `The project ${name}`,
      source: (name: string) => `Work from ${name}`,
    },
    causes: {
      asOften: (times: number, now: string, was: string) =>
        `ran ${times} times as often, ${now} runs against ${was}`,
      runs: (now: string, was: string) =>
        `ran ${now === "1" ? "once" : `${now} times`}, against ${was}`,
      calls: (now: string, was: string) =>
        `made ${now} ${now === "1" ? "call" : "calls"}, against ${was}`,
      prompt_size: (now: string, was: string) => `sent ${now} tokens a call, against ${was}`,
      output_size: (now: string, was: string) =>
        `got ${now} tokens of output a call, against ${was}`,
      cache: (now: string, was: string) =>
        `read ${now} of its prompts from the cache, against ${was}`,
      price: (now: string, was: string) => `paid ${now} for a million tokens, against ${was}`,
      model: (was: string, now: string) => `moved from ${was} to ${now}`,
    },
    event: (what: string, time: string) => `Perhaps because ${what} at ${time}`,
    events: {
      settings: (keys: string) => `${keys} changed`,
      upgrade: (version: string) => `Hermes was upgraded to ${version}`,
      action: (job: string) => `${job} was run, paused or resumed`,
    },
  },
  miss: {
    idle: (time: string) => `idle for ${time}`,
    reasons: {
      compaction: "after a compaction",
      prompt_changed: "the prompt changed",
      model: "another model",
    },
    tokens: (n: string) => `${n} tokens`,
  },
  savings: {
    title: "Savings",
    total: (usd: string, bill: string) => `${usd} of ${bill} a month`,
    note: "For a month like the last 30 days. Each counts only what the larger ones leave.",
    none: "Nothing in the last 30 days would save a dollar a month.",
    reading: "The home is still being read, so there may be more.",
    aMonth: (amount: string) => `${amount} a month`,
    alone: (usd: string) => `${usd} as the only change`,
    included: (n: string) => `${n} tokens of a subscription`,
    unpriced: (n: string) => `${n} tokens with no price`,
    givesUp: (what: string) => `What you give up: ${what}`,
    evidence: "See the evidence",
    copy: "Copy the command",
    carried: (size: string, calls: string) => `${size} tokens in each of ${calls} calls.`,
    kinds: {
      unused_toolsets: {
        title: {
          job: (name: string) => `Give the job ${name} fewer tools`,
          platform: (name: string) => `Give ${name} fewer tools`,
        },
        unused: (names: string, seen: string) => `Never used in ${seen} conversations: ${names}.`,
        rough: (seen: string) =>
          `Many were never used in ${seen} conversations. Their size is rough without the plugin:`,
        fix: {
          job: "Keep only the toolsets that it needs, in the job's entry in cron/jobs.json.",
          platform: "Keep only the toolsets that it needs, in config.yaml.",
        },
        givesUp: "It cannot reach for those tools when something unusual comes up.",
        allJobs: "The command takes them from every job that has no list of its own.",
      },
      unused_mcp_server: {
        title: (name: string) => `Switch off the MCP server ${name}`,
        unused: "None of its tools was used.",
        fix: "Switch it off in config.yaml.",
        givesUp: "Its tools, until you switch it on again.",
      },
      large_context_file: {
        title: (name: string) => `Shorten ${name}`,
        fix: "Cut it to about 7,000 characters, and move the rest to files that it points to.",
        givesUp: "The agent must read the rest when it needs it.",
        cuts: "The command has Hermes drop the middle of every longer context file.",
      },
      unused_skills: {
        title: (n: number) => `Switch off ${plural(n, "unused skill")}`,
        fix: "Switch them off in config.yaml, or pick them in `hermes skills config`.",
        givesUp: "The agent no longer knows of them. Their files stay.",
      },
      short_cache_life: {
        title: "Keep the cache for an hour",
        evidence: (n: string) => `${n} tokens were cached again after a pause of 5 to 60 minutes.`,
        fix: "Have the cache last an hour.",
        givesUp: "A write then costs twice the input rate, which this figure allows for.",
      },
      poor_cache_use: {
        title: (model: string) => `Get the cache of ${model} working`,
        evidence: (share: string) =>
          `${share} of its prompts missed the cache, with no pause or compaction to explain it.`,
        fix: "Choose the model from its maker, or from one provider that caches it. A proxy or a router between providers loses the cache.",
        givesUp: "The proxy, or the router's choice between providers.",
      },
      long_conversation: {
        title: (name: string) => `Compact “${name}” sooner`,
        evidence: (size: string, calls: string) =>
          `It grew past 96K tokens, and then sent ${size} a call in ${calls} calls.`,
        fix: "Send /compress at 96K tokens, or /new when the subject changes. Or have Hermes compact at that size.",
        givesUp:
          "Older details survive only as a summary. After very large tool results, Hermes can compact again and again, which costs more than it saves.",
      },
      silent_job: {
        title: (name: string) => `Wake the job ${name} only when there is news`,
        evidence: (share: string, runs: string) =>
          `It answered [SILENT] in ${share} of its last ${runs} runs.`,
        fix: (script: string) =>
          `Have ${script} check for news, and end with this line when there is none. Hermes then skips the model.`,
        givesUp: "The job misses whatever the script does not look for.",
      },
      costly_side_task: {
        title: (task: string) => `Give ${task} to a smaller model`,
        evidence: (calls: string, model: string) => `${calls} calls went to ${model}.`,
        fix: (model: string) => `Give the task to ${model}.`,
        anySmall: "a model at a third of the price",
        givesUp: "A small model does the task less well, and must accept the same input.",
      },
    },
  },
};
