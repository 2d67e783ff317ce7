import type { Schemas } from "../../api/types";
import MarkdownRenderer from "../../components/MarkdownRenderer";
import { moment, tokens } from "../../format";
import { m } from "./messages";

export function Divider({ compaction }: { compaction: Schemas["Compaction"] }) {
  const { number, removed, tokens_before, tokens_after, compacted_at, summary } = compaction;
  const size = (value: number | null) =>
    (value !== null && compaction.tokens_source === "estimated" ? "~" : "") + tokens(value);
  const facts = [
    removed !== null && m.transcript.removed(removed),
    m.transcript.shrank(size(tokens_before), size(tokens_after)),
    compacted_at && moment(compacted_at),
  ];
  return (
    <details className="divider">
      <summary>
        <span>
          <b>{m.transcript.compaction(number)}</b> · {facts.filter(Boolean).join(" · ")}
        </span>
      </summary>
      <div className="markdown">
        <MarkdownRenderer text={summary ?? m.transcript.noSummary} />
      </div>
    </details>
  );
}
