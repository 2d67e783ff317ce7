import { useEffect, useState } from "react";
import type { Refresh } from "../../api/client";
import { queryString, Refusal } from "../../api/client";
import { wholeListRoute } from "../../api/route";
import { keepOpen } from "../../api/socket";
import type { Schemas } from "../../api/types";

type Counts = Schemas["OpenFindings"];

// The server announces each change of a finding, but not of the problems beside them.
const refresh: Refresh = { topic: "findings", everyMs: 60_000 };

export const findingsApi = { list: wholeListRoute(refresh, "/api/findings") };

/** Snoozes a finding, or wakes it if `hours` is not given. The server announces the change. */
export async function snooze(id: string, hours?: number): Promise<void> {
  const response = await fetch(`api/findings/${id}/snooze${queryString({ hours })}`, {
    method: hours ? "PUT" : "DELETE",
  });
  if (!response.ok) throw new Refusal((await response.json()).detail);
}

/** The server pushes these counts, so that a hidden tab can show them and still fetch nothing. */
export function useOpenCounts(profile: string | undefined): Counts | undefined {
  const [counts, setCounts] = useState<Counts>();
  useEffect(
    () => keepOpen<Counts>(`api/findings/ws${queryString({ profile })}`, { onMessage: setCounts }),
    [profile],
  );
  return counts;
}
