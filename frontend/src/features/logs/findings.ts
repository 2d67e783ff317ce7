import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { m } from "./messages";

const wording = m.findings;

export const findingWordings = {
  provider_errors: ({
    provider,
    errors,
    minutes,
    answered_since,
    refused,
    error,
  }: Schemas["ProviderFacts"]) => ({
    text: wording.provider_errors.text(provider, errors, minutes, answered_since),
    details: [error],
    fix: refused ? wording.provider_errors.refusedFix : wording.provider_errors.fix,
    group: wording.provider_errors.group,
  }),
} satisfies FindingWordings;
