import { useState } from "react";
import type { Schemas } from "../../api/types";
import type { Answer } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Loaded } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { listed } from "../../format";
import { FindingRow, GroupRows } from "./findingRows";
import { groupFindings, groupKey } from "./groupFindings";
import { type Machine, MachineFindingRow, MachineUncheckedRows } from "./machineRows";
import { m } from "./messages";
import "./findings.css";

const FIRST_ROWS = 5;
const GRAVITY = { info: 0, warning: 1, critical: 2 };

interface Props {
  answer: Answer<Schemas["FindingPage"]>;
  /** These are undefined until they are known, and nothing is all clear before then. */
  machines: Machine[] | undefined;
}

export function NeedsAttention({ answer, machines }: Props) {
  const [showAll, setShowAll] = useState(false);
  const [showSnoozed, setShowSnoozed] = useState(false);
  const { data } = answer;
  if (!data) {
    return (
      <Panel title={m.needsAttention.title}>
        <Loaded answer={answer}>{() => null}</Loaded>
      </Panel>
    );
  }
  const snoozed = data.items.filter((finding) => finding.snoozed_until);
  const groups = groupFindings(data.items.filter((finding) => !finding.snoozed_until));
  const own = groups.map((group) => ({
    severity: group[0].severity,
    row:
      group.length > 1 ? (
        <GroupRows key={groupKey(group[0])} group={group} />
      ) : (
        <FindingRow key={group[0].id} finding={group[0]} />
      ),
  }));
  const others = (machines ?? []).flatMap((machine) =>
    machine.open_findings.map((finding) => ({
      severity: finding.severity,
      row: (
        <MachineFindingRow
          key={`${machine.name} ${finding.id}`}
          machine={machine}
          finding={finding}
        />
      ),
    })),
  );
  const rows = [...own, ...others].toSorted((a, b) => GRAVITY[b.severity] - GRAVITY[a.severity]);
  const shown = showAll ? rows : rows.slice(0, FIRST_ROWS);
  const isClearElsewhere = machines?.every(
    (each) => each.reachable && !each.open_findings.length && !each.unchecked.length,
  );
  return (
    <Panel
      title={m.needsAttention.title}
      aside={
        snoozed.length > 0 && (
          <button
            type="button"
            className="small"
            aria-expanded={showSnoozed}
            onClick={() => setShowSnoozed(!showSnoozed)}
          >
            {m.needsAttention.snoozed(snoozed.length)}
          </button>
        )
      }
      note={
        shown.length < rows.length && (
          <button type="button" onClick={() => setShowAll(true)}>
            {m.showAll(rows.length)}
          </button>
        )
      }
    >
      <ul className="rows findings">
        {shown.map(({ row }) => row)}
        {!data.items.length && !data.unchecked.length && isClearElsewhere && (
          <li>
            <Badge tone="good">{m.needsAttention.allClear}</Badge>
            <span className="muted">{m.needsAttention.checked}</span>
          </li>
        )}
        {!groups.length && snoozed.length > 0 && (
          <li>
            <Badge tone="plain">{m.needsAttention.snoozedBadge}</Badge>
            <span className="muted">{m.needsAttention.onlySnoozed(snoozed.length)}</span>
          </li>
        )}
        {data.unchecked.map(({ reason, profile, kinds }) => (
          <li key={`${reason} ${profile}`}>
            <Badge tone="plain">{m.needsAttention.notChecked}</Badge>
            <span className="muted">
              {reason === "ignored"
                ? m.needsAttention.ignored(listed(kinds))
                : m.needsAttention.unchecked[reason]}{" "}
              <ProfileTag profile={profile} />
            </span>
          </li>
        ))}
        {machines?.map((machine) => (
          <MachineUncheckedRows key={machine.name} machine={machine} />
        ))}
        {showSnoozed && snoozed.map((finding) => <FindingRow key={finding.id} finding={finding} />)}
      </ul>
    </Panel>
  );
}
