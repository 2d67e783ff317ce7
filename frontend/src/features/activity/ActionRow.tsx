import { Link } from "wouter";
import type { Schemas } from "../../api/types";
import { useApi } from "../../api/useApi";
import { Badge, ProfileTag } from "../../components/Badge";
import { CopyButton } from "../../components/CopyButton";
import { Unknown } from "../../components/figures";
import { Loaded } from "../../components/Loaded";
import { dotted, moment, shortMoment } from "../../format";
import { useConversationHref } from "../conversations";
import { Diff } from "../history";
import { UnfinishedCall } from "../turns";
import { type Action, activityApi } from "./api";
import { m } from "./messages";

// A target this short is never cut in its row, so the details do not repeat it.
const ALWAYS_FITS_CHARS = 16;

interface Props {
  action: Action;
  isOpen: boolean;
  onToggle: () => void;
}

export function ActionRow({ action: listed, isOpen, onToggle }: Props) {
  const answer = useApi(
    isOpen ? activityApi.one(listed.id, { profile: listed.profile }) : undefined,
  );
  // An open row can have left the list, and then only its own answer is fresh.
  const action = (isOpen && answer.data) || listed;
  const { at, kind, tool, target, status, error, approval } = action;
  const namesTool = !["terminal", "read_file", "write_file", "patch"].includes(tool ?? "");
  return (
    <li className="action">
      <time className="muted" dateTime={at ?? undefined} title={moment(at)}>
        {shortMoment(at)}
      </time>
      <span className="action-kind muted">{m.activity.kinds[kind]}</span>
      <button type="button" aria-expanded={isOpen} onClick={onToggle}>
        <code className="gist">
          {(namesTool || !target) && <span className="muted">{tool ?? m.activity.reply} </span>}
          {target}
        </code>
        {approval && <Badge>{m.activity.approvals[approval]}</Badge>}
      </button>
      {status === "running" ? (
        <UnfinishedCall messageId={action.message_id} profile={action.profile} />
      ) : (
        <span className={`outcome ${status}-status`}>{m.activity.outcomes[status]}</span>
      )}
      <span className="action-asker gist muted" title={asker(action)}>
        {asker(action)}
      </span>
      <CallLink action={action} />
      {error && !isOpen && <span className="action-more gist sub">{error}</span>}
      {isOpen && (
        <div className="action-more">
          <Loaded answer={answer}>{(detail) => <Details action={detail} />}</Loaded>
        </div>
      )}
    </li>
  );
}

function asker({ asked_by, source, parent_id }: Action): string {
  return dotted([asked_by, source, parent_id && m.activity.viaSubagent]) || m.unknown;
}

function CallLink({ action }: { action: Action }) {
  const { conversation_id: id, profile, message_id, call_index, title } = action;
  const href = useConversationHref()(
    { id: id ?? "", profile },
    { message: message_id, call: call_index },
  );
  return (
    <span className="action-call">
      {id ? (
        <Link className="gist link" href={href} title={m.activity.openCall}>
          {title ?? id}
        </Link>
      ) : (
        <Unknown title={m.activity.noConversation} />
      )}
      <ProfileTag profile={profile} />
    </span>
  );
}

function Details({ action }: { action: Schemas["ActivityDetail"] }) {
  const { kind, tool, target, status, error, at, diff, diff_is_cut } = action;
  const facts = [moment(at), tool, `${m.activity.askedBy}: ${asker(action)}`];
  return (
    <>
      {target && target.length > ALWAYS_FITS_CHARS && <pre className="output">{target}</pre>}
      {error && <pre className="output failure">{error}</pre>}
      {diff?.length ? (
        <>
          <Diff change={{ diff, exact: true, truncated: diff_is_cut }} />
          {status !== "ok" && <span className="sub">{m.activity.notApplied}</span>}
          {tool === "write_file" && <span className="sub">{m.activity.wholeFile}</span>}
        </>
      ) : (
        kind === "file_write" && <span className="sub">{m.activity.noDiff}</span>
      )}
      <span className="spread">
        <span className="sub">{dotted(facts)}</span>
        {target && <CopyButton text={target} />}
      </span>
    </>
  );
}
