import { nameIn } from "../../format";
import { m } from "./messages";

interface Spoken {
  role: string;
  label: string | null;
}

/** A turn that nobody typed has its own label, and never reads as the user. */
export function speaker({ role, label }: Spoken): string {
  return label ? nameIn(m.transcript.labels, label) : nameIn(m.transcript.roles, role);
}
