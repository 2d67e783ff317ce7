import type { Schemas } from "../../api/types";
import type { Tone } from "../../components/Badge";
import { atLeast, dollars, listed } from "../../format";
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
  const spent = atLeast(
    budget.spent_usd,
    budget.leaves_out_unpriced || budget.missing_machines.length > 0,
  );
  return m.costs.outlook.spentOf(spent, dollars(budget.limit_usd));
}

/** Names the other machines that a budget covers. It is empty if there are none. */
export function coverage(budget: Pick<Budget, "machines" | "missing_machines">): string {
  const { machines, missing_machines: missing } = budget;
  return machines.length ? m.costs.outlook.covers(listed(machines), listed(missing)) : "";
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
