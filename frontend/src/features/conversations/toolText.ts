// A tool's arguments and result are mostly JSON objects, whose strings hold whole files.

function fieldsOf(text: string): [string, unknown][] | undefined {
  try {
    const parsed = JSON.parse(text);
    return parsed?.constructor === Object ? Object.entries(parsed) : undefined;
  } catch {
    return undefined;
  }
}

const shown = (value: unknown, indent?: number) =>
  typeof value === "string" ? value : JSON.stringify(value, null, indent);

/** Puts each field on its own line, and restores the line breaks in its strings. */
export function readable(text: string): string {
  const lines = fieldsOf(text)?.map(([name, value]) => {
    const content = shown(value, 2);
    return `${name}:${typeof value === "string" && content.includes("\n") ? "\n" : " "}${content}`;
  });
  return lines?.length ? lines.join("\n") : text;
}

/** Returns the values without their names, so that they fit on one line. */
export function gistOf(text: string): string {
  return (fieldsOf(text)?.map(([, value]) => shown(value)) ?? [text]).join(" · ").slice(0, 200);
}
