import type { Schemas } from "../../api/types";
import { Meter } from "../../components/figures";
import { m } from "../../messages";
import "../../styles/costs.css";

/** How far the server has got with a large profile. Until it is done, the figures are partial. */
export function Scans({ scans }: { scans: Schemas["Scan"][] | undefined }) {
  return scans?.map(({ profile, step, done, total }) => (
    <p key={profile} className="notice scan" role="status">
      <span>
        <b>{m.costs.scan.partial}</b> {m.costs.scan[step](profile, done ?? 0, total ?? 0)}
      </span>
      {total ? <Meter share={(done ?? 0) / total} /> : null}
    </p>
  ));
}
