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

/** One field to a line, with the line breaks in its strings restored. */
export function readable(text: string): string {
  const lines = fieldsOf(text)?.map(([name, value]) => {
    const content = shown(value, 2);
    return `${name}:${typeof value === "string" && content.includes("\n") ? "\n" : " "}${content}`;
  });
  return lines?.length ? lines.join("\n") : text;
}

/** The values alone, for a line that has room for little. */
export function gistOf(text: string): string {
  return (fieldsOf(text)?.map(([, value]) => shown(value)) ?? [text]).join(" · ").slice(0, 200);
}
