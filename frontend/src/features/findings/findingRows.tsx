import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { Refusal } from "../../api/client";
import type { Finding } from "../../api/types";
import { Badge, ProfileTag } from "../../components/Badge";
import { Command } from "../../components/CopyButton";
import { Ago } from "../../components/figures";
import type { FindingWords } from "../../feature";
import { listed } from "../../format";
import { useServerHref } from "../../url";
import { ActionButtons } from "../actions";
import { snooze } from "./api";
import type { Group } from "./groupFindings";
import { m } from "./messages";
import { useWordFinding } from "./useWordFinding";

export function FindingRow({ finding }: { finding: Finding }) {
  const href = useServerHref();
  const { text, details, fix } = useWordFinding()(finding);
  return (
    <Row group={[finding]}>
      <div className="line">
        <Link className="name" href={href(finding.link)}>
          {text}
        </Link>
        <ProfileTag profile={finding.profile} />
      </div>
      <Details details={details} />
      <div className="line muted">
        <span>{fix}</span>
        {finding.command && <Command text={finding.command} title={m.needsAttention.copyCommand} />}
      </div>
      <ActionButtons offers={finding.actions} name={finding.subject} />
    </Row>
  );
}

/** Each has its own line, so that a command or an error does not run into a sentence. */
export function Details({ details = [] }: Pick<FindingWords, "details">) {
  return [...new Set(details)].map(
    (detail) =>
      detail && (
        <p key={detail} className="muted clamp">
          {detail}
        </p>
      ),
  );
}

export function GroupRows({ group }: { group: Group }) {
  const [isOpen, setOpen] = useState(false);
  const [first] = group;
  const wordFinding = useWordFinding();
  return (
    <>
      <Row group={group}>
        <div className="line">
          <span className="name">{wordFinding(first).group(group.length)}</span>
          <ProfileTag profile={first.profile} />
          <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? m.needsAttention.collapse : m.needsAttention.expand}
          </button>
        </div>
        <p className="muted clamp">
          {listed(group.map((finding) => wordFinding(finding).name ?? finding.subject))}
        </p>
      </Row>
      {isOpen && (
        <li className="members">
          <ul className="rows findings">
            {group.map((finding) => (
              <FindingRow key={finding.id} finding={finding} />
            ))}
          </ul>
        </li>
      )}
    </>
  );
}

function Row({ group, children }: { group: Group; children: ReactNode }) {
  const [{ severity, snoozed_until: wakesAt }] = group;
  const [since = null] = group
    .flatMap(({ since }) => since ?? [])
    .toSorted((a, b) => Date.parse(a) - Date.parse(b));
  return (
    <li>
      <Badge tone={wakesAt || severity === "info" ? "plain" : severity}>
        {m.needsAttention.severity[severity]}
      </Badge>
      <div>{children}</div>
      <div className="line muted">
        <span>
          {wakesAt ? m.needsAttention.wakes : m.needsAttention.since}{" "}
          <Ago time={wakesAt ?? since} />
        </span>
        <Snooze key={wakesAt} group={group} />
      </div>
    </li>
  );
}

function Snooze({ group }: { group: Group }) {
  const [isChoosing, setChoosing] = useState(false);
  const [failure, setFailure] = useState<string>();
  const choose = async (hours?: number) => {
    setChoosing(false);
    setFailure(undefined);
    try {
      for (const { id } of group) await snooze(id, hours);
    } catch (error) {
      setFailure(error instanceof Refusal ? error.message : m.shell.unreachable);
    }
  };
  return (
    <>
      {group[0].snoozed_until ? (
        <button type="button" onClick={() => choose()}>
          {m.needsAttention.wake}
        </button>
      ) : (
        <button type="button" aria-expanded={isChoosing} onClick={() => setChoosing(!isChoosing)}>
          {m.needsAttention.snooze}
        </button>
      )}
      {isChoosing && (
        <span className="line choices">
          {Object.entries(m.needsAttention.snoozeFor).map(([hours, label]) => (
            <button key={hours} type="button" onClick={() => choose(Number(hours))}>
              {label}
            </button>
          ))}
        </span>
      )}
      {failure && (
        <span className="trouble choices" role="alert">
          {failure}
        </span>
      )}
    </>
  );
}
