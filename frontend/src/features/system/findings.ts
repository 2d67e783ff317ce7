import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { duration, listed, moment, size } from "../../format";
import { m } from "./messages";

const wording = m.findings;

/** Says which platforms get no reply while the gateway is down, if there are any. */
export const unansweredPlatforms = (platforms: string[]) =>
  platforms.length > 0 && wording.gateway_down.silence(listed(platforms));

const aboutExtension =
  ({ text, fix, group }: typeof wording.mcp_down) =>
  ({ name, error }: Schemas["ExtensionFacts"]) => ({
    text: text(name),
    details: [error],
    fix,
    group,
  });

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
  credentials_unusable: (facts: Schemas["CredentialFacts"]) => {
    const words = wording.credentials_unusable;
    const effect = facts.stand_in ? wording.standIn(facts.stand_in) : words.noAnswer;
    return {
      text: words.causes[facts.cause](facts.provider),
      details: [
        facts.in_use ? effect : words.noFallback,
        facts.back_at && words.backAt(moment(facts.back_at)),
        facts.error,
      ],
      fix: words.fixes[facts.cause],
      group: words.group,
    };
  },
  provider_errors: (facts: Schemas["ProviderFacts"]) => {
    const words = wording.provider_errors;
    const { provider, errors, at_least, minutes } = facts;
    return {
      text: facts.is_down
        ? words.down(provider, errors, at_least)
        : words.flaky(provider, errors, at_least, minutes),
      details: [facts.stand_in && wording.standIn(facts.stand_in), facts.error],
      fix: facts.refused ? words.refusedFix : words.fix,
      group: words.group,
    };
  },
  platform_down: ({ platform, state, error }: Schemas["PlatformFacts"]) => ({
    text: wording.platform_down.states[state](platform),
    details: [error],
    fix:
      state === "paused"
        ? wording.platform_down.resume(platform)
        : wording.platform_down[state === "unavailable" ? "install" : "fix"],
    group: wording.platform_down.group,
  }),
  gateway_restarting: ({ starts, at_least, every_s }: Schemas["RestartFacts"]) => ({
    text: wording.gateway_restarting.text(starts, at_least, duration(every_s)),
    fix: wording.gateway_restarting.fix,
    group: wording.gateway_restarting.group,
  }),
  messages_unsaved: ({ failures, at_least, saved_since, error }: Schemas["SavingFacts"]) => {
    const words = wording.messages_unsaved;
    return {
      text: saved_since ? words.some : words.none,
      details: [failures ? words.writes(failures, at_least, saved_since) : words.unopened, error],
      fix: words.fix,
      group: words.group,
    };
  },
  resource_exhausted: ({ resource, error }: Schemas["ResourceFacts"]) => ({
    text: wording.resource_exhausted.texts[resource],
    details: [error],
    fix: wording.resource_exhausted.fixes[resource],
    group: wording.resource_exhausted.group,
  }),
  disk_full: ({ path, lacks, free, used_percent }: Schemas["DiskFacts"]) => {
    const words = wording.disk_full;
    return {
      text: words.text(used_percent),
      details: [lacks === "space" ? words.space(path, size(free)) : words.inodes(path, free)],
      fix: words.fix,
      group: words.group,
    };
  },
  mcp_down: aboutExtension(wording.mcp_down),
  plugin_failed: aboutExtension(wording.plugin_failed),
} satisfies FindingWordings;
