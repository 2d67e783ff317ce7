import { useState } from "react";
import { Link } from "wouter";
import type { Answer } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { Loaded } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { m } from "../../messages";
import { useHref } from "../../url";
import type { Concern } from "./attention";

interface Props {
  concerns: Concern[];
  /** While any topic has not answered, all is not known to be clear. */
  unanswered: Answer<object> | undefined;
}

const FIRST_ROWS = 6;

export function NeedsAttention({ concerns, unanswered }: Props) {
  const href = useHref();
  const [showAll, setShowAll] = useState(false);
  const shown = showAll ? concerns : concerns.slice(0, FIRST_ROWS);
  return (
    <Panel
      title={m.overview.attention}
      note={
        shown.length < concerns.length && (
          <button type="button" onClick={() => setShowAll(true)}>
            {m.showAll(concerns.length)}
          </button>
        )
      }
    >
      <ul className="rows concerns">
        {shown.map(({ severity, text, detail, command, profile, path, query }) => (
          <li key={`${profile} ${path} ${query ? "" : text}`}>
            <Badge tone={severity}>{m.attention.severity[severity]}</Badge>
            <span className="line">
              <Link className="name" href={href(path, query)}>
                {text}
              </Link>
              <ProfileTag profile={profile} />
              {detail && <span className="muted clamp">{detail}</span>}
              {command && <code className="branch">{command}</code>}
            </span>
          </li>
        ))}
        {!concerns.length && !unanswered && (
          <li>
            <Badge tone="good">{m.overview.allClear}</Badge>
            <span className="muted">{m.overview.checked}</span>
          </li>
        )}
      </ul>
      {unanswered && (unanswered.error || !concerns.length) && (
        <Loaded answer={unanswered}>{() => null}</Loaded>
      )}
    </Panel>
  );
}
