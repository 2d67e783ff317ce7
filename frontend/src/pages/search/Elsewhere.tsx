import { Link } from "wouter";
import { ProfileTag } from "../../components/Badge";
import { Panel } from "../../components/Panel";
import { m } from "../../messages";
import { Marked } from "./Marked";
import { MOST_OF_A_KIND, useKinds } from "./useKinds";

export function Elsewhere({ words }: { words: string[] }) {
  const kinds = useKinds(words).filter(({ total }) => total);
  if (!kinds.length) return null;
  return (
    <Panel title={m.search.elsewhere}>
      <ul className="rows kinds">
        {kinds.map(({ title, matches, total, href }) => (
          <li key={title}>
            <span className="muted">{title}</span>
            <div>
              {matches.slice(0, MOST_OF_A_KIND).map((match) => (
                <Link
                  key={match.href + match.profile + match.text}
                  className="clamp"
                  href={match.href}
                >
                  <Marked text={match.text} words={words} /> <ProfileTag profile={match.profile} />
                </Link>
              ))}
              {total > MOST_OF_A_KIND && (
                <Link className="muted" href={href}>
                  {m.andMore(total - MOST_OF_A_KIND)}
                </Link>
              )}
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
