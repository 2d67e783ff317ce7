import { Link } from "wouter";
import { ProfileTag } from "../../../components/Badge";
import { Marked } from "../../../components/Marked";
import { Panel } from "../../../components/Panel";
import { m } from "../messages";
import { MATCHES_PER_GROUP, useMatchGroups } from "./useMatchGroups";

export function OtherMatches({ words }: { words: string[] }) {
  const groups = useMatchGroups(words).filter(({ total }) => total);
  if (!groups.length) return null;
  return (
    <Panel title={m.search.elsewhere}>
      <ul className="rows kinds">
        {groups.map(({ title, matches, total, href }) => (
          <li key={title}>
            <span className="muted">{title}</span>
            <div>
              {matches.slice(0, MATCHES_PER_GROUP).map((match) => (
                <Link
                  key={match.href + match.profile + match.text}
                  className="clamp"
                  href={match.href}
                >
                  <Marked text={match.text} words={words} /> <ProfileTag profile={match.profile} />
                </Link>
              ))}
              {total > MATCHES_PER_GROUP && (
                <Link className="muted" href={href}>
                  {m.andMore(total - MATCHES_PER_GROUP)}
                </Link>
              )}
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
