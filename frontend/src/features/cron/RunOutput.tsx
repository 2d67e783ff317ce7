import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Cost } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { Markdown } from "../../components/Markdown";
import { Empty, Panel } from "../../components/Panel";
import { zonedMoment } from "../../format";
import { useHref } from "../../url";
import { useConversationHref } from "../conversations";
import { cronApi } from "./api";
import { m } from "./messages";
import { RunBadge } from "./runParts";
import { runTime } from "./runVerdicts";

type Run = Schemas["CronRunDetail"];

export function RunOutput({ job, profile, id }: { job: string; profile: string; id: string }) {
  const answer = useApi(cronApi.run(job, id, { profile }));
  return (
    <Loaded answer={answer}>
      {(run) => (
        <Panel
          title={
            <span className="line">
              {m.cron.run} <span className="muted">{zonedMoment(run.at)}</span>{" "}
              <RunBadge run={run} />
            </span>
          }
          aside={<Trail run={run} />}
          note={run.output_file && <code>{run.output_file}</code>}
        >
          {run.delivery_failed && (
            <p className="notice warning">
              {m.cron.notDelivered} {run.delivery_error}
            </p>
          )}
          <Result run={run} />
          {run.prompt && (
            <details className="sent-prompt">
              <summary>{m.cron.promptSent}</summary>
              <pre>{run.prompt}</pre>
            </details>
          )}
        </Panel>
      )}
    </Loaded>
  );
}

function Trail({ run }: { run: Run }) {
  const { conversation_id: id, profile, duration_s, job_id } = run;
  const conversationHref = useConversationHref();
  const log = useHref()("/logs", { ...(id ? { conversation: id } : { q: job_id }), range: null });
  if (run.missed_count) return null;
  return (
    <span className="line apart">
      {duration_s !== null && <span className="muted">{runTime(duration_s)}</span>}
      {id && (
        <>
          <span className="muted">
            <Cost usage={run} />
          </span>
          <Link className="link" href={conversationHref({ id, profile })}>
            {m.cron.conversation}
          </Link>
        </>
      )}
      <Link className="link" href={log}>
        {m.cron.log}
      </Link>
    </span>
  );
}

function Result({ run }: { run: Run }) {
  const { missed_count, missed_more, outcome, error, response } = run;
  if (missed_count) {
    const note = m.cron.missedNote(
      missed_count,
      missed_more,
      zonedMoment(run.at),
      zonedMoment(run.finished_at),
    );
    return <Empty>{note}</Empty>;
  }
  if (outcome === "running") return <Empty>{m.cron.stillRunning}</Empty>;
  if (!error && !response) {
    return <Empty>{outcome === "silent" ? m.cron.saidNothing : m.cron.noOutput}</Empty>;
  }
  // Only a model writes Markdown, and only a run with a prompt had one.
  const said =
    response &&
    (run.prompt ? <Markdown text={response} /> : <pre className="output">{response}</pre>);
  return (
    <>
      {error && <pre className="output failure">{error}</pre>}
      {said}
    </>
  );
}
