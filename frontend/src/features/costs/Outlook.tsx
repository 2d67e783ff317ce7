import { Link } from "wouter";
import type { Schemas, Usage } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Cost, Meter, Stat, Stats } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { atLeast, dollars, tokens } from "../../format";
import { useHref, useToday } from "../../url";
import { useNow } from "../../useNow";
import { BUDGET_TONES, budgetConcerns, coverage, spentOf } from "./budgets";
import { m } from "./messages";

const HOUR_MS = 3_600_000;

export function Outlook({ page }: { page: Schemas["BudgetPage"] }) {
  const [href, today, now] = [useHref(), useToday(), useNow(60_000)];
  const text = m.costs.outlook;
  const spent = (label: string, usage: Usage, since: string) => (
    <Stat label={label} note={text.burnNote(tokens(usage.total_tokens))}>
      <Link href={href("/costs", { range: null, since, by: "conversation" })}>
        <Cost usage={usage} />
      </Link>
    </Stat>
  );
  return (
    <div className="outlook">
      <Panel title={text.title} note={page.total ? text.cannotStop : text.none}>
        <Stats>
          {spent(text.burn, page.last_hour, new Date(now - HOUR_MS).toISOString())}
          {spent(text.today, page.today, today)}
          {spent(text.month, page.month, `${today.slice(0, 8)}01`)}
          <Stat label={text.projected} note={text.pace(dollars(page.pace_usd_per_day))}>
            {atLeast(page.projected_month_usd, page.leaves_out_unpriced)}
          </Stat>
        </Stats>
        <ul className="rows">
          {page.items.map((budget) => (
            <li key={budget.period}>
              <span className="line">
                <b>{text.periods[budget.period]}</b>
                {spentOf(budget)}
                <Badge tone={BUDGET_TONES[budget.state]}>{text.states[budget.state]}</Badge>
                <span className="muted">{coverage(budget)}</span>
              </span>
              <Meter
                share={(budget.spent_usd ?? 0) / budget.limit_usd}
                tone={BUDGET_TONES[budget.state]}
              />
            </li>
          ))}
        </ul>
      </Panel>
    </div>
  );
}

/** These warnings go at the top of the page, because the budgets are far down it. */
export function BudgetWarnings({ page }: { page: Schemas["BudgetPage"] | undefined }) {
  return budgetConcerns(page?.items ?? []).map(({ text, detail }) => (
    <p key={text} className="notice warning">
      <b>{text}</b> {detail}
    </p>
  ));
}
