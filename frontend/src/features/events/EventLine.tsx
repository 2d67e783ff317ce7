import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, ProfileTag } from "../../components/Badge";
import { useServerHref } from "../../url";
import type { TimelineEvent } from "./api";
import "./events.css";
import { useWordEvent } from "./useWordEvent";

interface Props {
  event: TimelineEvent;
  time: ReactNode;
  /** These follow the sentence. */
  children?: ReactNode;
}

export function EventLine({ event, time, children }: Props) {
  const { label, tone, text, details } = useWordEvent()(event);
  const href = useServerHref();
  return (
    <li className="event">
      <Badge tone={tone}>{label}</Badge>
      <div>
        <Link href={href(event.link)}>{text}</Link> <ProfileTag profile={event.profile} />{" "}
        {children}
        {details.map((detail) => (
          <span key={detail} className="sub">
            {detail}
          </span>
        ))}
      </div>
      <span className="muted">{time}</span>
    </li>
  );
}
