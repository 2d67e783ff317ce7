import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import type { Answer } from "../../api/useApi";
import { CARD_CHART_HEIGHT } from "../../charts/Plot";
import { Cost } from "../../components/figures";
import { Loaded, Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { addDays } from "../../format";
import { useHref } from "../../url";
import { m } from "./messages";
import { SpendChart } from "./SpendChart";
import { sumSince } from "./stackDays";

export const SPEND_DAYS = 14;

export function SpendCard(props: { answer: Answer<Schemas["CostPage"]>; today: string }) {
  const { answer, today } = props;
  const first = addDays(today, 1 - SPEND_DAYS);
  const spentToday = answer.data?.items.find(({ key }) => key === today);
  const href = useHref();
  // All three sums come from one answer, so that the week is never behind the day.
  const week = sumSince(answer.data?.items ?? [], addDays(today, -6));
  return (
    <Panel
      title={m.spendCard.title(SPEND_DAYS)}
      href={href("/costs", { since: first })}
      aside={
        answer.data?.total ? (
          <>
            {spentToday && (
              <span className="muted">
                <Cost usage={spentToday} /> {m.spendCard.today}
              </span>
            )}
            {week && (
              <Link className="muted" href={href("/costs", { range: "7d" })}>
                <Cost usage={week} /> {m.spendCard.inAWeek}
              </Link>
            )}
            <b className="headline">
              <Cost usage={answer.data.overall} />
            </b>
          </>
        ) : null
      }
    >
      <Loaded answer={answer}>
        {(page) =>
          page.total ? (
            <SpendChart
              rows={page.items}
              first={first}
              last={today}
              measure={page.overall.cost_usd ? "cost_usd" : "total_tokens"}
              height={CARD_CHART_HEIGHT}
            />
          ) : (
            <Nothing page={page}>{page.partial ? m.costs.scan.nothingYet : m.costs.empty}</Nothing>
          )
        }
      </Loaded>
    </Panel>
  );
}
