// Another machine's findings are listed among ours, but are snoozed and acted on in its dashboard.

import type { Finding, Schemas } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Ago } from "../../components/figures";
import { nameIn, shortened } from "../../format";
import { Details } from "./findingRows";
import { m } from "./messages";
import { useWordFinding } from "./useWordFinding";

export type Machine = Schemas["Machine"];

interface Props {
  machine: Machine;
  finding: Schemas["MachineFinding"];
}

export function MachineFindingRow({ machine, finding }: Props) {
  const { severity, facts, message, detail, since } = finding;
  const word = useWordFinding();
  // The server passes facts on only if they fit their kind as this release knows it.
  const words = facts
    ? word(finding as unknown as Finding)
    : { text: message, details: [detail], fix: finding.fix };
  return (
    <li>
      <Badge tone={severity === "info" ? "plain" : severity}>
        {m.needsAttention.severity[severity]}
      </Badge>
      <div>
        <div className="line">
          <a className="name" href={finding.url}>
            {words.text}
          </a>
          <Place machine={machine} profile={finding.profile} />
        </div>
        <Details details={words.details} />
        <div className="line muted">{words.fix}</div>
      </div>
      <div className="line muted">
        <span>
          {m.needsAttention.since} <Ago time={since} />
        </span>
      </div>
    </li>
  );
}

export function MachineUncheckedRows({ machine }: { machine: Machine }) {
  const known = { ...m.needsAttention.unchecked, snoozed: m.needsAttention.snoozedThere };
  return machine.unchecked.map(({ reason, profile, message }) => (
    <li key={`${reason} ${profile}`}>
      <Badge tone="plain">
        {reason === "snoozed" ? m.needsAttention.snoozedBadge : m.needsAttention.notChecked}
      </Badge>
      <span className="muted">
        {Object.hasOwn(known, reason) ? nameIn(known, reason) : message}{" "}
        <Place machine={machine} profile={profile} />
      </span>
    </li>
  ));
}

function Place({ machine, profile }: { machine: Machine; profile: string | null }) {
  const isNamed = profile && profile !== "default";
  return <span className="tag">{shortened(machine.name + (isNamed ? ` · ${profile}` : ""))}</span>;
}
