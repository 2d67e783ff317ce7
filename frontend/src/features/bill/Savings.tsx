import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { ProfileTag } from "../../components/Badge";
import { Command } from "../../components/CopyButton";
import { Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { dollars, dotted, tokens } from "../../format";
import { m } from "./messages";
import { describeSaving } from "./wording";
import "./bill.css";

type Saving = Schemas["Saving"];

export function Savings({ page }: { page: Schemas["SavingPage"] | undefined }) {
  if (!page) return null;
  const text = m.savings;
  const isReading = page.problems.some(({ kind }) => kind === "partial");
  return (
    <Panel
      title={text.title}
      aside={
        page.monthly_usd
          ? text.total(dollars(page.monthly_usd), dollars(page.monthly_bill_usd))
          : null
      }
      note={page.total > 0 && (isReading ? text.reading : text.note)}
    >
      {!page.total && <Nothing page={page}>{isReading ? text.reading : text.none}</Nothing>}
      <ul className="rows">
        {page.items.map((saving) => (
          <Row
            key={`${saving.profile}/${saving.kind}/${saving.subject}/${saving.evidence.title}`}
            saving={saving}
          />
        ))}
      </ul>
    </Panel>
  );
}

function Row({ saving }: { saving: Saving }) {
  const { title, evidence, fix, givesUp } = describeSaving(saving);
  const { monthly_usd: usd, monthly_alone_usd: alone, command, setting } = saving;
  const [included, unpriced] = [saving.monthly_included_tokens, saving.monthly_unpriced_tokens];
  const text = m.savings;
  const amount = usd ? dollars(usd) : m.miss.tokens(tokens(included + unpriced));
  const also = dotted([
    usd && alone && alone - usd >= 0.01 && text.alone(dollars(alone)),
    included && text.included(tokens(included)),
    unpriced && text.unpriced(tokens(unpriced)),
  ]);
  return (
    <li>
      <details className="saving opens">
        <summary>
          <span>
            <b>{title}</b> <ProfileTag profile={saving.profile} />
            <span className="sub">{evidence}</span>
          </span>
          <b className="amount">{text.aMonth(saving.evidence.is_rough ? `≈ ${amount}` : amount)}</b>
        </summary>
        <p>{fix}</p>
        {setting && <pre className="output">{setting}</pre>}
        {command && <Command text={command} title={text.copy} />}
        <p className="muted">{text.givesUp(givesUp)}</p>
        <p className="muted">
          <Link className="link" href={saving.link}>
            {text.evidence}
          </Link>
          {also && ` · ${also}`}
        </p>
      </details>
    </li>
  );
}
