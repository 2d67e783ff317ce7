import { Link } from "wouter";

interface LegendItem {
  key: string;
  label: string;
  value: string;
  href?: string;
  /** This is the number of its colour. It defaults to its place. */
  colour?: number;
}

export function seriesColour(index: number): string {
  return `--series-${(index % 6) + 1}`;
}

export function Legend({ items, heading }: { items: LegendItem[]; heading: string | undefined }) {
  return (
    <div className="legend">
      <ul>
        {items.map(({ key, label, value, href, colour }, index) => (
          <li key={key}>
            <i style={{ background: `var(${seriesColour(colour ?? index)})` }} />
            {href ? <Link href={href}>{label}</Link> : label} <b>{value}</b>
          </li>
        ))}
      </ul>
      <span>{heading}</span>
    </div>
  );
}
