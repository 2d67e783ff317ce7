import type { Schemas } from "../../api/types";
import { Segments } from "../../components/controls";
import { moment } from "../../format";
import { useParams } from "../../url";
import { type Dimension, nameOf, useFilters } from "./drill";
import { m } from "./messages";

interface Props {
  by: Dimension;
  period: { since?: string; until?: string };
  /** The server gives the names of the chosen filters. */
  chosen: Schemas["CostFilter"][] | undefined;
}

const isTime = (text: string | undefined): text is string =>
  (text?.length ?? 0) > 10 && !Number.isNaN(Date.parse(text ?? ""));

export function Filters({ by, period, chosen }: Props) {
  const [, set] = useParams();
  const chip = (name: string, label: string, value: string) => (
    <button
      key={name}
      type="button"
      className="chip"
      aria-label={m.costs.removeFilter(`${label}: ${value}`)}
      onClick={() => set({ [name]: null })}
    >
      <span className="muted">{label}</span> <span>{value}</span> ×
    </button>
  );
  const bound = (name: "since" | "until", label: string) => {
    const value = period[name];
    if (isTime(value)) return chip(name, label, moment(value));
    return (
      <label>
        {label}
        <input
          type="date"
          max="9998-12-31"
          // React does not control this input, because it would throw away a half-typed year.
          ref={(input) => {
            if (input && input !== document.activeElement) input.value = value ?? "";
          }}
          onChange={({ target: { value: day } }) => {
            if (!day.startsWith("0")) set({ ...period, range: null, [name]: day });
          }}
        />
      </label>
    );
  };
  return (
    <div className="filters cost-filters">
      <Segments
        label={m.costs.groupBy}
        value={by}
        options={m.costs.by}
        onChange={(next) => {
          // All time has too many hours to read.
          const needsPeriod = next === "hour" && !period.since && !period.until;
          set({ by: next, ...(needsPeriod && { range: "today" }) });
        }}
      />
      {bound("since", m.costs.from)}
      {bound("until", m.costs.to)}
      {Object.entries(useFilters()).map(([name, key]) => {
        const label = chosen?.find((each) => each.by === name && each.key === key)?.label ?? null;
        const shown = key && nameOf(name, { key: `${key}`, label });
        return shown && chip(name, m.costs.by[name as Dimension], `${shown}`);
      })}
    </div>
  );
}
