import { Link } from "wouter";
import { Badge, ProfileTag } from "../../components/Badge";
import { Ago, Unknown } from "../../components/figures";
import { itemPath, useHref } from "../../url";
import { useConversationHref } from "../conversations";
import type { Change } from "./api";
import { m } from "./messages";

/** Shows what changed, which message changed it, and when. */
export function ChangeLine({ change }: { change: Change }) {
  return (
    <div className="spread">
      <span className="line">
        <Badge tone={change.action === "added" ? "accent" : "plain"}>
          {m.changes.actions[change.action]}
        </Badge>
        <Subject change={change} />
        <ProfileTag profile={change.profile} />
        <Cause change={change} />
      </span>
      <span className="muted">
        <Ago time={change.at} />
      </span>
    </div>
  );
}

function Subject({ change: { skill, skill_id, file, profile } }: { change: Change }) {
  const href = useHref();
  const name = !skill ? file : file === "SKILL.md" ? skill : `${skill}/${file}`;
  if (skill && !skill_id) return <span className="name">{name}</span>;
  const to = skill_id ? href(itemPath("skills", skill_id), { of: profile }) : href("/memory");
  return (
    <Link className="name" href={to}>
      {name}
    </Link>
  );
}

function Cause({ change }: { change: Change }) {
  const { source, conversation_id: id, conversation_title: title, profile, message_id } = change;
  const href = useConversationHref();
  if (source === "snapshot")
    return <Unknown text={m.changes.outside} title={m.changes.outsideNote} />;
  if (!id) return <Unknown text={m.changes.pruned} />;
  return (
    <Link className="link" href={href({ id, profile }, { message: message_id })}>
      {title ? m.changes.inConversation(title) : m.changes.untitled}
    </Link>
  );
}
