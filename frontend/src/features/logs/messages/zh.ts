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
    provider_errors: {
      text: (provider, calls, minutes, answered) =>
        `${minutes} 分钟内对服务商 ${provider} 的 ${count(calls)} 次调用失败${answered ? "" : "，此后没有成功过"}。`,
      fix: "稍等，或改用其他服务商。",
      refusedFix: "检查它的密钥和余额。",
      group: (n) => `对 ${n} 个服务商的调用正在失败。`,
    },
  },
};
