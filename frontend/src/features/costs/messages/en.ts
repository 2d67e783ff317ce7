import { count } from "../../../messages/numbers";

export const en = {
  costs: {
    title: "Costs",
    lead: "Hermes's own sums, and the calls in its log that they miss. An estimate is not your bill.",
    empty: "No usage in this period. Each model call that Hermes records or logs appears here.",
    calls: "Calls",
    input: "Input",
    output: "Output",
    cacheRead: "Cache read",
    cacheWrite: "Cache write",
    hitRate: "Cache hit rate",
    hitRateShort: "Cached",
    hitRateNote: "of prompt tokens",
    share: "Share of cost",
    total: "Total",
    other: "Other",
    others: (n: number) => `${count(n)} more`,
    unpricedTokens: "Unpriced tokens",
    estimated: "Estimated",
    allBilled: "Billed",
    partlyBilled: (usd: string) => `${usd} billed, the rest estimated`,
    atLeast: "Some usage has no price",
    notInCost: "Not in the cost",
    allPriced: "Everything has a price",
    partlyPriced: (n: string) => `Also an unknown share of ${n} more`,
    kinds: (input: string, output: string, read: string, written: string) =>
      `${input} input, ${output} output, ${read} cache read, ${written} cache write`,
    reasoning: (n: string) => `${n} of their output tokens are reasoning`,
    perDay: "By day",
    measure: "Measure",
    breakdown: "Breakdown",
    groupBy: "Group by",
    dating: (zone: string, exact: string) =>
      `Days are cut in ${zone}. ${exact} of the tokens are dated exactly.`,
    by: {
      model: "Model",
      day: "Day",
      hour: "Hour",
      provider: "Provider",
      source: "Source",
      task: "Task",
      profile: "Profile",
      project: "Project",
      cron_job: "Cron job",
      conversation: "Conversation",
    },
    noJob: "Not a cron job",
    from: "From",
    to: "To",
    removeFilter: (name: string) => `Remove the filter ${name}`,
    basis: "Usage",
    open: "Open",
    removed: "Not in Hermes",
    deleted: (day: string) => `Deleted ${day}`,
    withDeleted: (names: string[]) =>
      `Totals keep what was spent in deleted profiles: ${names.join(", ")}.`,
    withSubagents: (usd: string, tokens: string) => `Subagents: ${usd}, ${tokens} tokens`,
    costliest: "Costliest conversations",
    seeAll: "All",
    scan: {
      soFar: "So far",
      nothingYet: "No usage has been counted in this period yet.",
    },
    byKind: {
      title: "By kind of token",
      note: "Usage that has a cost, divided by each model's rates.",
      kinds: {
        input: "Input",
        output: "Output",
        cache_read: "Cache read",
        cache_write: "Cache write",
      },
    },
    latency: {
      title: "Latency",
      median: "Median",
      p95: "95%",
      max: "Slowest",
      seconds: (s: number) => `${s.toFixed(1)} s`,
      empty: "No call in this period is in `logs/agent.log`, which is where times come from.",
    },
    reconciliation: {
      title: "Against Hermes's tables",
      recorded: "In Hermes's tables",
      repriced: "Priced differently here",
      missed: "Logged, and missed by the tables",
      pruned: "Seen, and since removed by Hermes",
      dated: (logged: string, timed: string, spread: string) =>
        `Of the tokens, ${logged} are dated by log lines, ${timed} by Hermes's counters, and ${spread} are spread over message times.`,
      clock: (profiles: string[], offset: string, checked: boolean) =>
        `Log times (${profiles.join(", ")}) are read as ${offset}, ${checked ? "which the sessions bear out" : "which no session could confirm"}.`,
    },
    prices: {
      title: "Prices",
      sources: {
        provider: "Billed by the provider",
        hermes: "Estimated by Hermes",
        config: "Estimated from your prices",
        models_dev: "Estimated from the models.dev catalogue",
        openrouter: "Estimated from OpenRouter's catalogue",
        genai_prices: "Estimated from genai-prices",
      },
      included: "Covered by a subscription",
      unpriced: "No price",
      howTo: (model: string, tokens: string) =>
        `${tokens} tokens of ${model} have no price. Put its US dollars per million tokens in the file that you give as --config, and restart:`,
      implausible: (model: string) =>
        `${model} comes to over $1,000 for a million tokens, so its price is probably wrong.`,
    },
    outlook: {
      title: "Burn rate and budgets",
      burn: "Last hour",
      burnNote: (tokens: string) => `${tokens} tokens`,
      today: "Today",
      month: "This month",
      projected: "Projected for the month",
      pace: (usd: string) => `At ${usd} a day, the recent mean`,
      periods: { day: "Daily budget", month: "Monthly budget" },
      spentOf: (spent: string, limit: string) => `${spent} of ${limit}`,
      states: {
        ok: "Within",
        on_course_to_exceed: "On course to exceed",
        near: "Nearly spent",
        exceeded: "Exceeded",
        unknown: "Unknown",
      },
      concern: (budget: string, state: string, spent: string) =>
        `${budget}: ${state.toLowerCase()}, at ${spent}.`,
      concernDetail: "hermes-watch cannot stop spend.",
      covers: (names: string, missing: string) =>
        `Together with ${names}.${missing && ` Some of the spend of ${missing} is unknown.`}`,
      cannotStop: "Budgets cover all profiles, and only warn: hermes-watch cannot stop spend.",
      none: "For warnings, set daily_usd or monthly_usd under [budgets] in the config. hermes-watch cannot stop spend.",
    },
  },
  spendCard: {
    title: (days: number) => `Spend, ${days} days`,
    today: "today",
    inAWeek: "in 7 days",
  },
  findings: {
    spend_spike: {
      hour: (spent: string, usual: string) =>
        `${spent} was spent in the last hour, and a busy hour usually costs ${usual}.`,
      day: (spent: string, usual: string) =>
        `${spent} was spent in the last 24 hours, and a busy day usually costs ${usual}.`,
      fix: "See which conversation spent it, and stop it if it is running away.",
      group: (n: number) => `Spend has ${n} spikes.`,
    },
    over_budget: {
      periods: { day: "The daily budget", month: "The monthly budget" },
      states: {
        exceeded: "is exceeded",
        near: "is nearly spent",
        on_course_to_exceed: "is on course to be exceeded",
      },
      text: (budget: string, state: string, spent: string, limit: string, atLeast: boolean) =>
        `${budget} ${state}: ${atLeast ? "at least " : ""}${spent} of ${limit}.`,
      fix: "Nothing here stops Hermes from spending. Pause jobs, or choose a cheaper model.",
      group: (n: number) => `${n} budgets need attention.`,
    },
    absurd_cost: {
      billions: "over a billion dollars",
      text: (usd: string, model: string, session: string, isRepriced: boolean) =>
        `Hermes stored ${usd} for ${model} in session ${session}. Its price is wrong or the row is damaged, so it ${isRepriced ? "is priced again" : "counts as unpriced"}.`,
      others: (n: number) => `The same goes for ${count(n)} more.`,
      fix: "Make sure that the model's true rates are under [prices] in the config.",
      group: (n: number) => `${n} models have a stored cost that cannot be right.`,
    },
    unmatched_price: {
      text: (name: string, nearest: string | null) =>
        `The price for ${name} matches no model that has been used.${nearest ? ` The nearest name is ${nearest}.` : ""}`,
      fix: "Correct its name under [prices] in the config, or remove it.",
      group: (n: number) => `${n} prices match no model.`,
    },
    unpriced_usage: {
      text: (model: string, tokens: string, days: number) =>
        `${model} has no price, so costs leave out its ${tokens} tokens of the last ${days} days.`,
      fix: "Give its rates under [prices] in the config: 0 for a local model.",
      group: (n: number) => `${n} models in use have no price.`,
    },
  },
};
