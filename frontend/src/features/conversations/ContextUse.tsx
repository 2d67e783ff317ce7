import { useMemo } from "react";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { COUNT_STEPS, type Scale, TimeChart, type Unit } from "../../charts/TimeChart";
import { Meter, Stat, Stats, Tokens, Unknown } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Empty, Panel } from "../../components/Panel";
import { count, dollars, moment, percent, tokens } from "../../format";
import { describeMiss } from "../bill";
import { type Conversation, conversationsApi } from "./api";
import { CompactionPreview } from "./CompactionPreview";
import { contextSize } from "./conversationParts";
import { FixedPrompt } from "./FixedPrompt";
import { MessageLink } from "./MessageLink";
import { m } from "./messages";

type Report = Schemas["ContextPage"];

const TOKENS: Unit = { size: 1, leastSpan: 1000, tick: tokens, value: count };
const CALLS: Scale = { steps: COUNT_STEPS, tick: count };

export function ContextUse({ conversation }: { conversation: Conversation }) {
  const answer = useApi(conversationsApi.context(conversation));
  return (
    <>
      <Headline conversation={conversation} />
      {/* The page has shown its problems already. */}
      <Loaded answer={{ ...answer, data: answer.data && { report: answer.data } }}>
        {({ report }) => (
          <>
            <Growth report={report} threshold={conversation.threshold_tokens} />
            <FixedPrompt conversation={conversation} />
            <div className="columns">
              <Parts parts={report.parts} />
              <Heaviest conversation={conversation} messages={report.heaviest} />
            </div>
          </>
        )}
      </Loaded>
      <CompactionPreview conversation={conversation} />
    </>
  );
}

function Headline({ conversation }: { conversation: Conversation }) {
  const { context_basis: basis, window_source: source, threshold_tokens: threshold } = conversation;
  const { context_tokens: size, tokens_per_turn: growth, turns_left: left } = conversation;
  const reached = threshold && size !== null ? m.context.reached(percent(size / threshold)) : "";
  return (
    <Stats>
      <Stat label={m.context.prompt} note={basis ? m.context.bases[basis] : undefined}>
        {size === null ? <Unknown /> : <span title={count(size)}>{contextSize(conversation)}</span>}
      </Stat>
      <Stat label={m.context.threshold} note={reached}>
        {source && !threshold ? <Unknown text={m.context.off} /> : <Tokens value={threshold} />}
      </Stat>
      <Stat
        label={m.context.window}
        note={source ? m.context.windowSources[source] : m.context.setWindow}
      >
        <Tokens value={conversation.window_tokens} />
      </Stat>
      <Stat label={m.context.turnsLeft} note={growth ? m.context.rate(tokens(growth)) : undefined}>
        {left === null ? <Unknown /> : count(left)}
      </Stat>
      <Stat label={m.context.compactions}>{count(conversation.compactions)}</Stat>
    </Stats>
  );
}

function Growth({ report, threshold }: { report: Report; threshold: number | null }) {
  const {
    prompt_tokens: sizes,
    compacted_after: cuts,
    prompt_source: source,
    cache_misses: misses,
  } = report;
  const data = useMemo(() => {
    const limit = threshold ? [sizes.map(() => threshold)] : [];
    return [sizes.map((_, index) => index + 1), sizes, ...limit] as [number[], ...number[][]];
  }, [sizes, threshold]);
  const marks = useMemo(
    () => [
      ...cuts.map((x) => ({ x: Math.min(x + 0.5, sizes.length), label: m.context.compacted })),
      ...misses.flatMap((miss) =>
        miss.call ? [{ x: miss.call, label: m.context.cacheMiss, detail: describeMiss(miss) }] : [],
      ),
    ],
    [cuts, sizes, misses],
  );
  const lines = [m.context.promptLine, m.context.threshold].slice(0, data.length - 1);
  return (
    <Panel title={m.context.perCall} note={source && sizes.length > 1 && m.context.charted[source]}>
      {sizes.length > 1 ? (
        <TimeChart
          label={m.context.perCall}
          height={220}
          lines={lines.map((label) => ({ key: label, label }))}
          data={data}
          unit={TOKENS}
          scale={CALLS}
          describe={m.context.call}
          marks={marks}
        />
      ) : (
        <Empty>{m.context.tooFewCalls}</Empty>
      )}
      {misses.length > 0 && <Misses misses={misses} />}
    </Panel>
  );
}

function Misses({ misses }: { misses: Report["cache_misses"] }) {
  const costs = misses.flatMap(({ cost_usd }) => cost_usd ?? []);
  const usd = costs.length ? dollars(costs.reduce((sum, each) => sum + each)) : m.unknown;
  return (
    <details className="misses opens">
      <summary>{m.context.misses(misses.length, usd)}</summary>
      <ul className="rows">
        {misses.map((miss) => (
          <li key={`${miss.at}/${miss.call}`}>
            {miss.call ? m.context.call(miss.call) : moment(miss.at)}{" "}
            <span className="muted">{describeMiss(miss)}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Parts({ parts }: { parts: Report["parts"] }) {
  const whole = parts.reduce((sum, part) => sum + part.tokens, 0);
  return (
    <Panel title={m.context.filling} note={m.context.estimates}>
      {!parts.length && <Empty>{m.transcript.empty}</Empty>}
      <ul className="rows">
        {parts.map(({ part, tokens: size, messages }) => (
          <li key={part} className="weight of-part">
            <span>
              {m.context.parts[part]}{" "}
              {messages && <span className="faint">{m.context.messages(messages)}</span>}
            </span>
            <Meter share={size / whole} />
            <Tokens value={size} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Heaviest(props: { conversation: Conversation; messages: Report["heaviest"] }) {
  return (
    <Panel title={m.context.heaviest}>
      {!props.messages.length && <Empty>{m.transcript.empty}</Empty>}
      <ul className="rows">
        {props.messages.map((message) => (
          <li key={message.id} className="weight">
            <MessageLink conversation={props.conversation} message={message} />
            <Tokens value={message.tokens} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
