// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { count } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  logs: {
    title: "日志",
    lead: "agent.log 及其轮转副本的实时内容，最新的在前。",
    empty: "还没有日志。Hermes 运行时会写入 `logs/agent.log`。",
    noRepeats: "没有警告或错误。",
    search: "按关键词筛选",
    level: "最低级别",
    levels: { info: "信息", warning: "警告", error: "错误" },
    show: "显示",
    views: { tail: "实时", groups: "错误分组" },
    order: "排序",
    orders: { level: "最严重的在前", count: "重复最多的在前", last_at: "最新的在前" },
    conversation: "对话 ID",
    onlyConversation: "只看此对话",
    openConversation: "打开对话",
    onlyRepeats: "同一消息的重复 ✕",
    repeats: "重复",
    records: (n) => `${count(n)} 条记录`,
    groups: (n) => `${count(n)} 组`,
    times: (n) => `${count(n)}×`,
    inSessions: (n) => `涉及 ${count(n)} 个会话`,
    first: "首次",
    last: "最近",
    pause: "暂停",
    resume: "继续",
    waiting: (n) => `显示 ${count(n)} 条新记录`,
    more: "显示其余部分",
    less: "收起",
    truncated: "此记录的其余部分过长，无法显示。",
  },
  findings: {
    log_errors: {
      new: (source, times) => `${source} 记录了一个新错误，共 ${count(times)} 次。`,
      surge: (source, times) => `${source} 在过去一小时内记录了同一个错误 ${count(times)} 次。`,
      usual: (perHour) => `平时每小时 ${perHour} 次。`,
      fix: "在日志中查看它，并想想它出现时有什么变动。",
      group: (n) => `日志中有 ${n} 个错误是新出现的或突然增多。`,
    },
  },
};
