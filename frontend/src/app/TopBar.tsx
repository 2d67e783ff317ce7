import { useConnection } from "../api/live";
import type { Schemas } from "../api/types";
import { Badge } from "../components/Badge";
import { Select } from "../components/controls";
import { SearchBox } from "../features/conversations";
import { duration } from "../format";
import { m } from "../messages";
import { useParams } from "../url";
import { useNow } from "../useNow";

interface Props {
  status: Schemas["Status"] | undefined;
  hasRange: boolean;
}

export function TopBar({ status, hasRange }: Props) {
  const [{ profile, range, since, until }, set] = useParams();
  const custom = since === until ? since : `${since ?? "…"} – ${until ?? "…"}`;
  return (
    <header className="top-bar">
      <Select
        label={m.profile}
        all={m.shell.allProfiles}
        value={profile}
        options={status?.profiles ?? []}
        onChange={(name) => set({ profile: name, scope: null })}
      />
      {hasRange && (
        <Select
          label={m.shell.range}
          all={m.shell.allTime}
          value={custom ?? range}
          options={m.shell.ranges}
          onChange={(chosen) => set({ range: chosen, since: null, until: null })}
        />
      )}
      <SearchBox />
      {status?.demo && (
        <span className="demo">
          <Badge tone="accent">{m.shell.demo}</Badge>
          <span className="wide-only">{m.shell.demoNote}</span>
        </span>
      )}
      <span className="marks">
        {status?.sampler.running === false && (
          <Badge tone="warning" title={status.sampler.error ?? undefined}>
            {m.shell.samplerStopped}
          </Badge>
        )}
        <LiveMark />
      </span>
    </header>
  );
}

function LiveMark() {
  const connection = useConnection();
  const now = useNow(1000);
  return (
    <span className={`live-mark ${connection.state}`}>
      {connection.state === "lost"
        ? m.shell.offline(duration((now - connection.since) / 1000))
        : m.shell[connection.state]}
    </span>
  );
}
