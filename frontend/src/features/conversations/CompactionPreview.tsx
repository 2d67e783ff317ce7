import type { UrlValue } from "../../api/route";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Segments } from "../../components/controls";
import { Tokens } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { tokens } from "../../format";
import { useParams } from "../../url";
import { type Conversation, conversationsApi } from "./api";
import { MessageLink } from "./MessageLink";
import { m } from "./messages";

const FIXED_DEFAULTS = { compact_above: 80, keep_last: 12, trim_to: 70 };
const STRETCHES = ["kept_head", "summarised", "kept_tail", "trimmed"] as const;

export function CompactionPreview({ conversation }: { conversation: Conversation }) {
  const [params, set] = useParams();
  const usualPolicy: "hermes" | "fixed" = conversation.threshold_tokens ? "hermes" : "fixed";
  const policy: UrlValue | typeof usualPolicy = params.policy ?? usualPolicy;
  const share = (percent: string | undefined) => (percent ? Number(percent) / 100 : undefined);
  const fixed = {
    compact_above: share(params.compact_above),
    keep_last: params.keep_last,
    trim_to: share(params.trim_to),
  };
  const query = { policy, budget_tokens: params.budget_tokens, ...(policy === "fixed" && fixed) };
  const assumesWindow =
    conversation.origin === "hermes" && !conversation.window_tokens && !params.budget_tokens;
  const answer = useApi(conversationsApi.preview(conversation, query));
  const field = (name: keyof typeof m.context.fields, usual: number | undefined) => (
    <label key={name}>
      {m.context.fields[name]}
      <input
        type="number"
        min={0}
        placeholder={usual?.toString()}
        value={params[name] ?? ""}
        onChange={(event) => set({ [name]: event.target.value }, { replace: true })}
      />
    </label>
  );
  return (
    <Panel
      title={m.context.preview}
      aside={
        <Segments
          label={m.context.policy}
          value={policy}
          options={m.context.policies}
          onChange={(chosen) => set({ policy: chosen })}
        />
      }
      note={m.context.changesNothing}
    >
      <div className="filters policy">
        {field("budget_tokens", answer.data?.budget_tokens)}
        {policy === "fixed" &&
          Object.entries(FIXED_DEFAULTS).map(([name, usual]) =>
            field(name as keyof typeof FIXED_DEFAULTS, usual),
          )}
      </div>
      <Loaded answer={answer}>
        {(preview) => (
          <Plan conversation={conversation} preview={preview} assumesWindow={assumesWindow} />
        )}
      </Loaded>
    </Panel>
  );
}

interface PlanProps {
  conversation: Conversation;
  preview: Schemas["Preview"];
  assumesWindow: boolean;
}

function Plan({ conversation, preview, assumesWindow }: PlanProps) {
  const { due, threshold_tokens, freed_tokens, tokens_after } = preview;
  return (
    <ul className="rows">
      <li>
        <b>
          {freed_tokens
            ? m.context.frees(tokens(freed_tokens), tokens(tokens_after))
            : m.context.freesNothing}
        </b>{" "}
        {assumesWindow
          ? m.context.assumedWindow(tokens(preview.budget_tokens))
          : due !== null && m.context.due[preview.policy](due, tokens(threshold_tokens))}
      </li>
      {STRETCHES.map((name) => {
        const stretch = preview[name];
        if (!stretch?.messages) return null;
        const ends = stretch.messages > 1 ? [stretch.first, stretch.last] : [stretch.first];
        return (
          <li key={name} className="weight of-stretch">
            <span>
              {m.context.stretches[name]}
              <span className="sub">{m.context.messages(stretch.messages)}</span>
            </span>
            <span>
              {ends.map(
                (end) =>
                  end && <MessageLink key={end.id} conversation={conversation} message={end} />,
              )}
            </span>
            <Tokens value={stretch.tokens} />
          </li>
        );
      })}
    </ul>
  );
}
