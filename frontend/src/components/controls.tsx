interface Choice {
  label: string;
  value: string | undefined;
  /** The options are plain values, or values with their labels. */
  options: string[] | Record<string, string>;
  /** This labels the empty value, where there is one. */
  all?: string;
  onChange: (value: string) => void;
}

function pairs(options: Choice["options"]): [string, string][] {
  return Array.isArray(options) ? options.map((value) => [value, value]) : Object.entries(options);
}

export function Select({ label, value = "", options, all, onChange }: Choice) {
  const choices = new Map(all === undefined ? pairs(options) : [["", all], ...pairs(options)]);
  // A filter from the URL stays on show, even where nothing has that value.
  if (!choices.has(value)) choices.set(value, value);
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {[...choices].map(([choice, text]) => (
        <option key={choice} value={choice}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Segments({ label, value = "", options, all, onChange }: Choice) {
  const choices: [string, string][] = all ? [["", all], ...pairs(options)] : pairs(options);
  return (
    <fieldset className="segments" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === value}
          onClick={() => onChange(choice)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Search({ label, value = "", onChange }: Omit<Choice, "options">) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
