// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { Problem } from "../../../api/types";
import type { en } from "./en";

const sourceStates: Record<Problem["kind"], [string, string]> = {
  missing: ["不存在", "检查路径及其挂载。"],
  corrupt: ["已损坏", "修复它，或从备份恢复。"],
  unreadable: ["无法使用", "检查它的权限和磁盘剩余空间。"],
  busy: ["被锁定或响应过慢", "如果持续如此，请找出持有锁的程序。"],
  too_large: ["过大，无法读取", "缩小它。"],
  unknown_version: ["的格式未知", "升级 hermes-watch。"],
  stopped: ["没有工作", "查看 hermes-watch 的日志。"],
  partial: ["仍在读取中", "等待首次扫描完成。"],
};

export const zh: typeof en = {
  needsAttention: {
    title: "需要关注",
    allClear: "一切正常",
    checked: "已检查网关、定时任务、对话、服务商、花费、进程和文件。",
    notChecked: "未检查",
    unchecked: {
      unfinished: "部分检查尚未完成，多数要等主目录扫描结束。",
      gateway_unseen: "从这里看不到网关，它可能已经停止。",
      gateway_stopped: "网关已被停止，不会回复消息。",
      partial_sum: "预算缺少另一台机器的部分花费。",
    },
    ignored: (kinds) => `配置已关闭 ${kinds}。`,
    snoozedThere: "有些问题仍未解决，已设为暂不提醒。",
    snoozedBadge: "暂不提醒",
    onlySnoozed: (n) => `${n} 项问题仍未解决，已设为暂不提醒。`,
    severity: { critical: "严重", warning: "警告", info: "提示" },
    tab: (open, title) => (open ? `(${open}) ${title}` : title),
    since: "始于",
    expand: "逐项显示",
    collapse: "收起",
    copyCommand: "复制命令",
    snooze: "暂不提醒",
    snoozeFor: { 1: "1 小时", 24: "1 天", 168: "1 周", 720: "30 天" },
    snoozed: (n) => `${n} 项暂不提醒`,
    wakes: "恢复提醒",
    wake: "立即恢复",
  },
  findings: {
    config_invalid: {
      text: (file) => `${file} 无法使用，仍沿用上一份有效的设置。`,
      fix: "请改正该文件。在此之前，hermes-watch 无法再次启动。",
    },
    config_needs_restart: {
      text: (file, names) => `${file} 修改了 ${names}，重启后才会生效。`,
      fix: "请重启 hermes-watch。",
    },
    source_unreadable: {
      text: (source, kind) => `${source} ${sourceStates[kind][0]}。`,
      fix: (kind) => sourceStates[kind][1],
      group: (n) => `${n} 个数据源有问题。`,
    },
  },
};
