import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { dollars, tokens } from "../../format";
import { describeChange } from "../bill";
import { coverage } from "./budgets";
import { m } from "./messages";

const wording = m.findings;

export const findingWordings = {
  spend_spike: ({ hours, spent_usd, usual_usd, cause }: Schemas["SpikeFacts"]) => ({
    text: wording.spend_spike[hours === 1 ? "hour" : "day"](dollars(spent_usd), dollars(usual_usd)),
    details: [cause && describeChange(cause)],
    fix: wording.spend_spike.fix,
    group: wording.spend_spike.group,
  }),
  over_budget: ({
    period,
    state,
    spent_usd,
    limit_usd,
    leaves_out_unpriced,
    machines,
    missing_machines,
  }: Schemas["BudgetFacts"]) => ({
    text: wording.over_budget.text(
      wording.over_budget.periods[period],
      wording.over_budget.states[state],
      dollars(spent_usd),
      dollars(limit_usd),
      leaves_out_unpriced || missing_machines.length > 0,
    ),
    details: [coverage({ machines, missing_machines })],
    fix: wording.over_budget.fix,
    group: wording.over_budget.group,
  }),
  unpriced_usage: ({ model, unpriced_tokens, days }: Schemas["UnpricedFacts"]) => ({
    text: wording.unpriced_usage.text(model, tokens(unpriced_tokens), days),
    fix: wording.unpriced_usage.fix,
    group: wording.unpriced_usage.group,
  }),
  absurd_cost: (facts: Schemas["AbsurdCostFacts"]) => ({
    text: wording.absurd_cost.text(
      facts.stored_usd < 1e9 ? dollars(facts.stored_usd) : wording.absurd_cost.billions,
      facts.model,
      facts.session_id,
      facts.is_repriced,
    ),
    details: [
      facts.total_tokens > 0 && m.costs.outlook.burnNote(tokens(facts.total_tokens)),
      facts.others > 0 && wording.absurd_cost.others(facts.others),
    ],
    fix: wording.absurd_cost.fix,
    group: wording.absurd_cost.group,
  }),
  unmatched_price: ({ name, nearest }: Schemas["UnmatchedPrice"]) => ({
    text: wording.unmatched_price.text(name, nearest),
    fix: wording.unmatched_price.fix,
    group: wording.unmatched_price.group,
  }),
} satisfies FindingWordings;
