import type { Schemas } from "../../api/types";
import type { Tone } from "../../components/Badge";
import { atLeast, dollars } from "../../format";
import { m } from "./messages";

type Budget = Schemas["Budget"];

export const BUDGET_TONES: Record<Budget["state"], Tone> = {
  ok: "accent",
  on_course_to_exceed: "warning",
  near: "warning",
  exceeded: "critical",
  unknown: "plain",
};

export function spentOf(budget: Budget): string {
  const spent = atLeast(budget.spent_usd, budget.leaves_out_unpriced);
  return m.costs.outlook.spentOf(spent, dollars(budget.limit_usd));
}

export function budgetConcerns(budgets: Budget[]): { text: string; detail: string }[] {
  const { periods, states, concern, concernDetail } = m.costs.outlook;
  return budgets.flatMap((budget) => {
    const severity = BUDGET_TONES[budget.state];
    if (severity !== "warning" && severity !== "critical") return [];
    const text = concern(periods[budget.period], states[budget.state], spentOf(budget));
    return { text, detail: concernDetail };
  });
}
