// These notices say what became of the conversations that Hermes has removed.

import { useApi } from "../../api/useApi";
import { Problems } from "../../components/Loaded";
import { moment, size } from "../../format";
import { type Conversation, conversationsApi } from "./api";
import { m } from "./messages";

export function RemovalNotice({ conversation }: { conversation: Conversation }) {
  const { removed_at: at, removed_not_before: from, kept_transcript: kept } = conversation;
  if (!kept) return null;
  const when =
    at && (from ? m.removed.between(moment(from), moment(at)) : m.removed.at(moment(at)));
  return (
    <p className="notice">
      <strong>{when ?? m.removed.notFound}</strong> {m.removed.kept[kept]}
    </p>
  );
}

export function KeepingNotice({ profile }: { profile: string | undefined }) {
  const { data } = useApi(conversationsApi.kept({ profile }));
  if (!data) return null;
  const { keeping, size_bytes, max_size_bytes, max_age_days, dropped_until, problems } = data;
  return (
    <>
      <Problems problems={problems} />
      <p className="notice">
        {keeping
          ? m.removed.keeping(size(size_bytes), size(max_size_bytes), max_age_days)
          : m.removed.notKeeping}{" "}
        {keeping && dropped_until && m.removed.dropped(moment(dropped_until))}
      </p>
    </>
  );
}
