import type { Usage } from "../api/types";
import { count } from "../format";
import { m } from "../messages";
import { Cost, Tokens } from "./figures";
import type { Column } from "./Table";

const TOKEN_KINDS = [
  ["input_tokens", m.costs.input],
  ["output_tokens", m.costs.output],
  ["cache_read_tokens", m.costs.cacheRead],
  ["cache_write_tokens", m.costs.cacheWrite],
  ["total_tokens", m.costs.tokens],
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
    label: m.costs.cost,
    numeric: true,
    cell: (usage) => <Cost usage={usage} />,
    sort: (usage) => usage.cost_usd,
  },
];
