// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { count } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  activity: {
    title: "活动",
    tab: "做了什么",
    lead: "所有对话中的每条命令、每个文件、网址和消息。",
    empty: "智能体还没有调用过工具。",
    total: (n) => `${count(n)} 次操作`,
    search: "按命令、路径或错误筛选",
    kind: "类型",
    allKinds: "全部类型",
    kinds: {
      command: "命令",
      file_write: "写入文件",
      file_read: "读取文件",
      web: "网页",
      message: "消息",
      other: "其他",
    },
    outcome: "结果",
    allOutcomes: "全部结果",
    outcomes: { ok: "成功", error: "失败", running: "运行中", unknown: "没有结果" },
    approvals: { approved: "已批准", denied: "已拒绝", timed_out: "未答复" },
    project: "项目",
    allProjects: "全部项目",
    export: "导出 CSV",
    tooMany: (most) => `将列表缩小到 ${most} 行以内即可导出。`,
    reply: "回复",
    columns: {
      at: "时间",
      kind: "类型",
      target: "内容",
      status: "结果",
      asker: "发起者",
      call: "对话",
    },
    askedBy: "发起者",
    since: "从",
    until: "到",
    viaSubagent: "子智能体",
    noConversation: "不知道它属于哪个对话。",
    wholeFile: "文件被整个写入，之前的内容没有记录。",
    notApplied: "这次调用没有成功，这些内容可能没有写入文件。",
    openCall: "打开这次调用",
    noDiff: "对话记录中没有写入的内容。",
  },
  findings: {
    replies_undelivered: {
      text: (platform, replies) => `${platform} 上有 ${count(replies)} 条回复未能发出。`,
      fix: "到对应的对话中阅读它们，并确认机器人有权在那些聊天中发言。",
      group: (n) => `${n} 个平台上有回复未能发出。`,
    },
  },
};
