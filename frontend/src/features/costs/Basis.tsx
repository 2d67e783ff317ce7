// These panels show what the figures rest on: Hermes's tables, the log, and the prices.
import type { Schemas, Usage } from "../../api/types";
import { Tokens } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { cost, dollars, signedDollars, tokens } from "../../format";
import { m } from "./messages";

interface Line {
  name: string;
  /** This is undefined where the line has no tokens of its own. */
  tokens?: number | null;
  cost: string;
}

const columns: Column<Line>[] = [
  { id: "basis", label: m.costs.basis, main: true, cell: (line) => line.name },
  {
    id: "basis_tokens",
    label: m.usage.tokens,
    numeric: true,
    cell: (line) => line.tokens !== undefined && <Tokens value={line.tokens} />,
  },
  { id: "basis_cost", label: m.usage.cost, numeric: true, cell: (line) => line.cost },
];

function line(name: string, usage: Usage): Line {
  return { name, tokens: usage.total_tokens, cost: cost(usage) };
}

function Lines({ lines, total }: { lines: Line[]; total: Usage }) {
  return (
    <Table
      rows={lines}
      columns={columns}
      rowKey={({ name }) => name}
      total={line(m.costs.total, total)}
    />
  );
}

function utcOffset(seconds: number): string {
  const time = new Date(Math.abs(seconds) * 1000).toISOString().slice(11, 16);
  return seconds ? `UTC${seconds < 0 ? "−" : "+"}${time}` : "UTC";
}

export function Reconciliation({ page }: { page: Schemas["CostPage"] }) {
  const { overall, recorded, missed, pruned, dated, log_clocks } = page;
  const text = m.costs.reconciliation;
  const repriced = [recorded, missed, pruned].reduce(
    (usd, part) => usd - (part.cost_usd ?? 0),
    overall.cost_usd ?? 0,
  );
  const lines = [
    line(text.recorded, recorded),
    ...(Math.abs(repriced) > 1e-8 && recorded.total_tokens
      ? [{ name: text.repriced, cost: signedDollars(repriced) }]
      : []),
    missed.total_tokens === 0
      ? { name: text.missed, tokens: 0, cost: m.none }
      : line(text.missed, missed),
    ...(pruned.total_tokens ? [line(text.pruned, pruned)] : []),
  ];
  const clockNote = ({ utc_offset_s, checked }: Schemas["LogClock"]) => {
    const alike = log_clocks.filter(
      (c) => c.utc_offset_s === utc_offset_s && c.checked === checked,
    );
    return text.clock(
      alike.map(({ profile }) => profile),
      utcOffset(utc_offset_s),
      checked,
    );
  };
  const notes = [
    dated &&
      text.dated(
        tokens(dated.logged_tokens),
        tokens(dated.exact_tokens - dated.logged_tokens),
        tokens(dated.spread_tokens),
      ),
    ...new Set(log_clocks.map(clockNote)),
  ];
  return (
    <Panel title={text.title} note={notes.join(" ")}>
      <Lines lines={lines} total={overall} />
    </Panel>
  );
}

export function TokenKinds({ page }: { page: Schemas["CostPage"] }) {
  const lines = page.by_kind.map((each) => ({
    name: m.costs.byKind.kinds[each.kind],
    tokens: each.tokens,
    cost: dollars(each.cost_usd),
  }));
  if (!lines.length) return null;
  return (
    <Panel title={m.costs.byKind.title} note={m.costs.byKind.note}>
      <Table rows={lines} columns={columns} rowKey={({ name }) => name} />
    </Panel>
  );
}

export function Prices({ page }: { page: Schemas["CostPage"] }) {
  const { overall, priced_by, unpriced_models, implausible_models, unmatched_prices } = page;
  const text = m.costs.prices;
  const lines: Line[] = [
    ...priced_by.map((each) => ({
      name: text.sources[each.source],
      tokens: each.total_tokens,
      cost: dollars(each.cost_usd),
    })),
    { name: text.included, tokens: overall.included_tokens, cost: m.usage.included },
    { name: text.unpriced, tokens: overall.unpriced_tokens, cost: m.usage.unpriced },
  ];
  return (
    <Panel title={text.title}>
      {implausible_models.map((model) => (
        <p key={model} className="notice warning">
          {text.implausible(model)}
        </p>
      ))}
      {unmatched_prices.map(({ name, nearest }) => (
        <p key={name} className="notice">
          {m.findings.unmatched_price.text(name, nearest)}
        </p>
      ))}
      <Lines lines={lines.filter((each) => each.tokens !== 0)} total={overall} />
      <ul className="rows unpriced">
        {unpriced_models.map(
          ({ model, unpriced_tokens, config }) =>
            model && (
              <li key={model}>
                <p className="muted">{text.howTo(model, tokens(unpriced_tokens))}</p>
                <pre>{config}</pre>
              </li>
            ),
        )}
      </ul>
    </Panel>
  );
}
