import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useHref } from "../../url";
import { m } from "./messages";

interface Props {
  project: Schemas["Project"];
  children?: ReactNode;
}

/** Leads to the project's sessions. */
export function ProjectLink({ project: { id, kind, name, profile }, children }: Props) {
  const shown = kind === "none" ? m.noProject : name;
  const href = useHref()("/conversations", { project: id, name: shown, profile, range: null });
  return (
    <Link className={children ? undefined : "name"} href={href}>
      {children ?? shown}
    </Link>
  );
}
