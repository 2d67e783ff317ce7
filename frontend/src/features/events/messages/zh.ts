// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { count } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  timeline: {
    title: "时间线",
    lead: "故障与恢复，以及启动、升级、变更和删除。",
    empty: "此时段没有记录。",
    show: "显示",
    groups: {
      findings: "问题",
      gateway: "网关",
      settings: "设置",
      learned: "记忆与技能",
      removed: "删除",
      actions: "操作",
    },
    total: (n) => `${count(n)} 个事件`,
    began: (when) => `自 ${when} 起开始记录`,
    unwatched: (since) => `发生于 ${since} 之后，当时 hermes-watch 未运行。`,
    times: (n) => `${count(n)} 次`,
    clearedAfter: (time) => `${time}后恢复`,
    more: (n) => `时间线上另有 ${count(n)} 项`,
    labels: {
      critical: "严重",
      warning: "警告",
      info: "提示",
      finding_worsened: "恶化",
      finding_cleared: "已恢复",
      gateway_started: "启动",
      gateway_stopped: "停止",
      gateway_crashed: "崩溃",
      hermes_upgraded: "升级",
      config_changed: "设置",
      sessions_removed: "删除",
      memory_changed: "记忆",
      skill_changed: "技能",
      action: "操作",
    },
    events: {
      started: "网关已启动。",
      restarted: "网关已重启。",
      stopped: "网关已停止。",
      crashed: "网关意外退出。",
      upgraded: (from, to) => `Hermes 从 ${from} 变为 ${to}。`,
      setting: (key, from, to) => `${key} 从 ${from} 改为 ${to}。`,
      settings: (keys) => `${keys} 有变更。`,
      unset: "未设置",
      envWritten: ".env 文件被写入。",
      removed: (n) => `${count(n)} 个会话被删除。`,
      fileChanged: (file) => `${file} 有变更。`,
      entry: (file, action) => `${file} ${action}了一条内容。`,
      skill: (name, action) => `技能 ${name} 已${action}。`,
      actions: { added: "添加", changed: "修改", removed: "删除" },
    },
  },
};
