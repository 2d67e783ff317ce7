import type { ReactNode } from "react";
import { useProfile } from "../url";

/** Red and amber mean trouble, and always come with a word. */
export type Tone = "plain" | "accent" | "good" | "warning" | "critical";

interface Props {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = "plain", title, children }: Props) {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

/** Names an item's profile, unless it is the default one or the only one on show. */
export function ProfileTag({ profile }: { profile: string | null }) {
  const chosen = useProfile();
  return profile && profile !== "default" && !chosen ? (
    <span className="tag">{profile}</span>
  ) : null;
}
