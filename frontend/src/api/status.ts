import { createContext } from "react";
import { route } from "./route";
import type { Schemas } from "./types";

/** The app fetches the server's status once, and gives it to all its pages through this. */
export const StatusContext = createContext<Schemas["Status"] | undefined>(undefined);

export const statusRequest = route({ topic: "status", everyMs: 10_000 }, "/api/status")({});
