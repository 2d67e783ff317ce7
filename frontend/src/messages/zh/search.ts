import type { Messages } from "../en";
import { count } from "../numbers";

export const search: Messages["search"] = {
  title: "搜索",
  everything: "搜索全部",
  hint: "在顶栏输入，搜索消息、标题、记忆、技能、任务和项目。",
  elsewhere: "标题、记忆及其他",
  total: (n, isExact) => `${isExact ? "" : "至少 "}${count(n)} 条结果`,
  none: "没有消息包含全部这些词。",
  noneYet: "最近的消息中没有匹配。下一页会查找更早的消息。",
};
