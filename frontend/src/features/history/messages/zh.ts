// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { count } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  changes: {
    title: "历史",
    actions: { added: "新增", changed: "修改", removed: "删除" },
    empty: {
      memory: "还没有变更。智能体或其他人编辑记忆后会显示在这里。",
      skill: "还没有变更。智能体或其他人编辑技能后会显示在这里。",
    },
    inConversation: (title) => `来自“${title}”`,
    untitled: "来自某个对话",
    pruned: "来自已删除的对话",
    outside: "在对话之外",
    outsideNote: "没有对应的调用记录：可能来自编辑器、整理程序或后台回顾。",
    inexact: "原文只知道调用中引用的部分。",
    noEarlier: "之前的内容未知。",
    noText: "内容未知。",
    truncated: "其余内容过长，无法显示。",
    allLines: (n) => `显示全部 ${count(n)} 行`,
    older: "显示更早的",
    count: (n) => `${count(n)} 次变更`,
    since: (when) => `对话之外的编辑自 ${when} 起有记录。`,
  },
  tools: {
    title: "工具使用",
    period: "期间",
    periods: { "1": "今天（UTC）", "7": "7 天", "30": "30 天", "36500": "全部时间" },
    empty: "此期间没有调用工具。",
    tool: "工具",
    calls: "调用",
    failures: "失败",
    failureRate: "失败率",
    lastCalled: "上次调用",
    lastFailure: "上次失败",
  },
};
