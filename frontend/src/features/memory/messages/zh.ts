// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { count } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  memory: {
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
  },
  findings: {
    memory_full: {
      text: (file, fill, chars, limit) => `${file} 已用 ${fill}：${chars} / ${limit} 字符。`,
      fix: "让智能体整理它，或提高上限。",
      group: (n) => `${n} 个记忆文件即将写满。`,
    },
  },
};
