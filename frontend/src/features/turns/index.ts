import { lazyPage } from "../../components/lazyPage";
import type { Feature } from "../../feature";
import { findingWordings } from "./findings";
import { m } from "./messages";

export { LIVE_STATES, type Turn, turnsApi } from "./api";
export { LiveTurns, LiveTurnsContext, UnfinishedCall } from "./liveTurns";
export { ApprovalHint, mayAwaitApproval } from "./PluginNote";
export { TurnLine } from "./TurnLine";
export { Duration, WaitingOn } from "./turnParts";

export const turns = {
  tabs: [
    {
      section: "activity",
      path: "turns",
      title: m.turns.title,
      Page: lazyPage("Turns", () => import("./Turns")),
    },
  ],
  findings: findingWordings,
} satisfies Feature;
