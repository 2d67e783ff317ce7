// These panels show what every call of a conversation carries, and what carrying it costs.
import type { Schemas } from "../../api/types";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { Meter, Tokens, Unknown } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { dollars, tokens } from "../../format";
import { type Conversation, conversationsApi } from "./api";
import { MessageLink } from "./MessageLink";
import { m } from "./messages";

type Part = Schemas["PromptPart"];

export function FixedPrompt({ conversation }: { conversation: Conversation }) {
  const page = useApi(conversationsApi.prompt(conversation), SLOW_REST_MS).data;
  if (!page) return null;
  const text = m.fixedPrompt;
  const whole = total(page.items, "tokens") ?? 0;
  const notes = [
    text.sources[page.schema_source ?? "none"],
    page.is_calibrated ? text.calibrated : text.estimated,
    text.monthly,
  ];
  return (
    <>
      {page.total > 0 && (
        <Panel title={text.title} note={notes.join(" ")}>
          <ul className="rows fixed-prompt">
            <li className="carried muted" aria-hidden="true">
              <span />
              <span className="share" />
              <span>{m.usage.tokens}</span>
              <span>{text.here}</span>
              <span>{text.aMonth}</span>
            </li>
            {groupsOf(page.items).map(([name, parts]) => (
              <li key={name}>
                <Group name={name} parts={parts} whole={whole} />
              </li>
            ))}
            <li className="carried">
              <Figures name={text.total} parts={page.items} />
            </li>
          </ul>
        </Panel>
      )}
      {page.tool_results.length > 0 && (
        <Panel
          title={text.results}
          aside={page.tool_results_usd !== null && text.allResults(dollars(page.tool_results_usd))}
          note={text.resultsNote}
        >
          <ul className="rows">
            {page.tool_results.map((result) => (
              <li key={result.id} className="weight of-result">
                <MessageLink conversation={conversation} message={result} view="history" />
                <span className="muted">{text.carried(tokens(result.tokens), result.calls)}</span>
                <Dollars usd={result.cost_usd} />
              </li>
            ))}
          </ul>
        </Panel>
      )}
    </>
  );
}

/** Gathers tools under their toolset or MCP server. The largest group comes first. */
function groupsOf(parts: Part[]): [string, Part[]][] {
  const groups = new Map<string, Part[]>();
  for (const part of parts)
    groups.set(groupName(part), [...(groups.get(groupName(part)) ?? []), part]);
  return [...groups].sort(([, a], [, b]) => (total(b, "tokens") ?? 0) - (total(a, "tokens") ?? 0));
}

function groupName({ kind, name, toolset, mcp_server }: Part): string {
  const text = m.fixedPrompt;
  if (kind === "tool") return mcp_server ? text.server(mcp_server) : text.toolset(toolset ?? name);
  return kind === "base" || kind === "skills" || kind === "remainder" ? text.kinds[kind] : name;
}

function total(parts: Part[], figure: "tokens" | "cost_usd" | "monthly_usd" | "monthly_tokens") {
  const known = parts.flatMap((part) => part[figure] ?? []);
  return known.length ? known.reduce((sum, each) => sum + each) : null;
}

function Group({ name, parts, whole }: { name: string; parts: Part[]; whole: number }) {
  const [{ kind, text }] = parts as [Part];
  return (
    <details className="opens">
      <summary className="carried">
        <Figures name={name} parts={parts} whole={whole} />
      </summary>
      {text !== null && <pre className="output">{text}</pre>}
      {kind === "remainder" && <p className="muted">{m.fixedPrompt.remainder}</p>}
      {kind === "tool" &&
        parts.map((part) => (
          <p key={part.name} className="carried muted">
            <Figures name={part.name} parts={[part]} whole={whole} />
          </p>
        ))}
    </details>
  );
}

function Figures({ name, parts, whole }: { name: string; parts: Part[]; whole?: number }) {
  const [size, monthly] = [total(parts, "tokens"), total(parts, "monthly_usd")];
  return (
    <>
      <span>{name}</span>
      <span className="share">{whole ? <Meter share={(size ?? 0) / whole} /> : null}</span>
      <Tokens value={size} />
      <Dollars usd={total(parts, "cost_usd")} />
      {monthly === null && total(parts, "monthly_tokens") ? (
        <span>{m.fixedPrompt.tokens(tokens(total(parts, "monthly_tokens")))}</span>
      ) : (
        <Dollars usd={monthly} />
      )}
    </>
  );
}

function Dollars({ usd }: { usd: number | null }) {
  return usd === null ? <Unknown /> : <span>{dollars(usd)}</span>;
}
