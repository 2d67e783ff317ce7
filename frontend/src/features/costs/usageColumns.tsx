import type { Usage } from "../../api/types";
import { Cost, Tokens } from "../../components/figures";
import type { Column } from "../../components/Table";
import { count } from "../../format";
import { m } from "./messages";

const TOKEN_KINDS = [
  ["input_tokens", m.costs.input],
  ["output_tokens", m.costs.output],
  ["cache_read_tokens", m.costs.cacheRead],
  ["cache_write_tokens", m.costs.cacheWrite],
  ["total_tokens", m.usage.tokens],
] as const;

export const usageColumns: Column<Usage>[] = [
  {
    id: "api_calls",
    label: m.costs.calls,
    numeric: true,
    minor: true,
    cell: (usage) => count(usage.api_calls),
    sort: (usage) => usage.api_calls,
  },
  ...TOKEN_KINDS.map(([id, label]) => ({
    id,
    label,
    numeric: true,
    minor: id !== "total_tokens",
    cell: (usage: Usage) => <Tokens value={usage[id]} />,
    sort: (usage: Usage) => usage[id],
  })),
  {
    id: "cost_usd",
    label: m.usage.cost,
    numeric: true,
    cell: (usage) => <Cost usage={usage} />,
    sort: (usage) => usage.cost_usd,
  },
];
