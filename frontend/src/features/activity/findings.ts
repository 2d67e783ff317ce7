import type { Schemas } from "../../api/types";
import type { FindingWordings } from "../../feature";
import { m } from "./messages";

const { text, fix, group } = m.findings.replies_undelivered;

export const findingWordings = {
  replies_undelivered: ({ platform, replies, error }: Schemas["UndeliveredFacts"]) => ({
    text: text(platform, replies),
    details: [error],
    fix,
    group,
  }),
} satisfies FindingWordings;
