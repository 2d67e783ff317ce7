import type { Schemas } from "../../api/types";
import MarkdownRenderer from "../../components/MarkdownRenderer";
import { moment, tokens } from "../../format";
import { Fold } from "./Fold";
import { m } from "./messages";

interface Props {
  compaction: Schemas["Compaction"];
  /** These are given where a link leads to its summary. */
  words: string[] | undefined;
}

function size(value: number | null, source: Schemas["Compaction"]["tokens_source"]) {
  return (value !== null && source === "estimated" ? "~" : "") + tokens(value);
}

export function Divider({ compaction, words }: Props) {
  const { number, removed, tokens_before, tokens_after, compacted_at, summary } = compaction;
  const facts = [
    removed !== null && m.transcript.removed(removed),
    m.transcript.shrank(
      size(tokens_before, compaction.tokens_source),
      size(tokens_after, compaction.tokens_after_source),
    ),
    compacted_at && moment(compacted_at),
  ];
  return (
    <Fold
      id={`compaction ${number}`}
      className="divider"
      startsOpen={words !== undefined}
      summary={
        <span>
          <b>{m.transcript.compaction(number)}</b> · {facts.filter(Boolean).join(" · ")}
        </span>
      }
    >
      <div className="markdown">
        <MarkdownRenderer text={summary ?? m.transcript.noSummary} words={words} />
      </div>
    </Fold>
  );
}
