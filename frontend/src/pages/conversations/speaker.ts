import { m } from "../../messages";

interface Spoken {
  role: string;
  label: string | null;
}

/** A turn that nobody typed has its own label, and never reads as the user. */
export function speaker({ role, label }: Spoken): string {
  const [names, key] = label ? [m.transcript.labels, label] : [m.transcript.roles, role];
  return Object.hasOwn(names, key) ? (names[key] as string) : key;
}
