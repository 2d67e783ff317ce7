import type { Messages } from "../en";
import { count } from "../numbers";

export const memory: Messages["memory"] = {
  title: "记忆",
  lead: "智能体带入每次对话的内容。",
  files: { memory: "MEMORY.md", user: "USER.md" },
  about: { memory: "它自己的笔记", user: "它对你的了解" },
  fill: (chars, limit) => `${chars} / ${limit} 字符`,
  entries: (n) => `${count(n)} 条`,
  changed: "修改于",
  empty: "暂无内容。智能体使用记忆工具后会显示在这里。",
  off: "已关闭",
  nearlyFull: "即将写满",
  overLimit: "超出上限",
  provider: (name) => `${name} 还保存了更多内容，此处不显示。`,
  soul: "SOUL.md",
  soulAbout: "它的个性",
  characters: (n) => `${count(n)} 字符`,
};
