import { createContext } from "react";
import type { Schemas } from "./types";

/** The server's status, which the app fetches once for all its pages. */
export const StatusContext = createContext<Schemas["Status"] | undefined>(undefined);
