import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { listed, size } from "../../format";
import { m } from "./messages";

const wording = m.findings;

/** Says which platforms get no reply while the gateway is down, if there are any. */
export const unansweredPlatforms = (platforms: string[]) =>
  platforms.length > 0 && wording.gateway_down.silence(listed(platforms));

export const findingWordings = {
  gateway_down: ({ state, platforms, error }: Schemas["GatewayFacts"]) => ({
    text:
      state === "platform_failed"
        ? wording.gateway_down.platformFailed(listed(platforms))
        : wording.gateway_down[state],
    details: [state !== "platform_failed" && unansweredPlatforms(platforms), error],
    fix: wording.gateway_down.fixes[state],
    group: wording.gateway_down.group,
  }),
  database_growth: ({
    cause,
    size_bytes,
    wal_bytes,
    grown_bytes,
    free_bytes,
  }: Schemas["DatabaseFacts"]) => ({
    text: {
      growth: wording.database_growth.growth(size(grown_bytes), size(size_bytes)),
      wal: wording.database_growth.wal(size(wal_bytes)),
      size: wording.database_growth.size(size(size_bytes)),
    }[cause],
    details: [free_bytes !== null && wording.database_growth.free(size(free_bytes))],
    fix: cause === "wal" ? wording.database_growth.walFix : wording.database_growth.fix,
    group: wording.database_growth.group,
  }),
} satisfies FindingWordings;
