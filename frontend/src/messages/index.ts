// All wording. Sentences that come from the server, such as problems, are shown as they arrive.
import { en } from "./en";
import { language, locale } from "./language";

export const m = { ...(language === "zh" ? (await import("./zh")).zh : en), locale };
