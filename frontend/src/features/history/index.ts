export type { Change } from "./api";
export { historyApi } from "./api";
export { ChangeLine } from "./ChangeLine";
export { Diff } from "./Diff";
export { History } from "./History";
export { ToolUse } from "./ToolUse";
