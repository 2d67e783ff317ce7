import type { Problem } from "../../api/types";
import type { Messages } from "../en";
import { count } from "../numbers";

const about = (estimated: boolean) => (estimated ? "约 " : " ");
const job = (name: string) => `任务“${name}”`;
const conversation = (name: string) => `对话“${name}”`;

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

export const findings: Messages["findings"] = {
  title: "需要关注",
  allClear: "一切正常",
  checked: "已检查网关、定时任务、对话、服务商、花费、进程和文件。",
  scanning: "主目录扫描完成后，将检查对话、服务商、花费和进程。",
  severity: { critical: "严重", warning: "警告", info: "提示" },
  tab: (open, title) => (open ? `(${open}) ${title}` : title),
  since: "首次发现",
  groups: {
    gateway_down: (n) => `网关有 ${n} 个故障。`,
    scheduler_down: (n) => `${n} 个调度器已停止。`,
    cron_failing: (n) => `${n} 个任务上次运行失败。`,
    cron_overdue: (n) => `${n} 个任务已逾期。`,
    cron_never_fires: (n) => `${n} 个任务已启用但永远不会触发。`,
    cron_undelivered: (n) => `${n} 个任务的结果没有送达。`,
    context_high: (n) => `${n} 个对话即将占满上下文窗口。`,
    never_compacted: (n) => `${n} 个很大的对话从未压缩过。`,
    compaction_loop: (n) => `${n} 个对话被反复压缩。`,
    tool_loop: (n) => `${n} 个对话在不断重复同一工具调用。`,
    provider_errors: (n) => `对 ${n} 个服务商的调用正在失败。`,
    spend_spike: (n) => `花费出现 ${n} 次激增。`,
    over_budget: (n) => `${n} 项预算需要关注。`,
    unpriced_usage: (n) => `${n} 个在用的模型没有价格。`,
    memory_leak: (n) => `${n} 个进程的内存持续增长。`,
    orphan_processes: (n) => `${n} 个配置档有遗留进程。`,
    memory_full: (n) => `${n} 个记忆文件即将写满。`,
    skill_broken: (n) => `${n} 个技能有问题。`,
    database_growth: (n) => `${n} 个数据库过大或增长过快。`,
    source_unreadable: (n) => `${n} 个数据源有问题。`,
  },
  expand: "逐项显示",
  collapse: "收起",
  copyCommand: "复制命令",
  snooze: "暂不提醒",
  snoozeFor: { 1: "1 小时", 24: "1 天", 168: "1 周", 720: "30 天" },
  snoozed: (n) => `${n} 项暂不提醒`,
  wakes: "恢复提醒",
  wake: "立即恢复",
  gateway: {
    down: "网关已停止。",
    unresponsive: "网关没有响应。",
    platformFailed: (platform) => `网关已放弃连接 ${platform}。`,
    silence: (platforms) => `${platforms} 上的消息得不到回复。`,
    fixes: {
      down: "启动网关。",
      unresponsive: "重启网关。",
      platform_failed: "检查该平台的设置，然后重启网关。",
    },
  },
  scheduler: {
    states: {
      stopped: "定时任务调度器已停止",
      stalled: "定时任务调度器已卡住",
      failing: "定时任务调度器持续出错",
      never_started: "定时任务调度器从未启动",
    },
    text: (state, jobs) => `${state}，${count(jobs)} 个任务将不会运行。`,
    overdue: (names) => `已逾期：${names}。`,
    waiting: (names) => `尚未到期：${names}。`,
    fixes: {
      start: "启动网关，调度器由它运行。",
      restart: "重启网关，调度器由它运行。",
      install: "安装网关，调度器由它运行。",
    },
  },
  failing: { text: (name) => `${job(name)}上次运行失败。`, fix: "排除出错原因，然后重新运行。" },
  overdue: { text: (name) => `${job(name)}已逾期。`, fix: "查看调度器被什么耽搁，或立即运行。" },
  neverFires: {
    text: (name) => `${job(name)}已启用但永远不会触发。`,
    fix: "为它设置新的计划，或将其删除。",
  },
  undelivered: {
    text: (name) => `${job(name)}已运行，但结果没有送达。`,
    fix: "重新连接该平台，或改发到别处。",
  },
  contextHigh: {
    text: (name, fill, estimated) =>
      `${conversation(name)}已占用上下文窗口的${about(estimated)}${fill}。`,
    detail: (tokens, window) => `${tokens} / ${window} token`,
    fix: "在其中发送 /compress，或用 /new 重新开始。",
  },
  neverCompacted: {
    text: (name, tokens, estimated) =>
      `${conversation(name)}已有${about(estimated)}${tokens} token，且从未压缩过。`,
    fix: "每次调用都会发送全部内容。请压缩它，或开始新对话。",
  },
  compactionLoop: {
    text: (name, times, minutes) =>
      `${conversation(name)}在 ${minutes} 分钟内被压缩了 ${times} 次。`,
    fix: "压缩释放的空间太少。发送 /new，或换用窗口更大的模型。",
  },
  toolLoop: {
    identical: (name, tools, times) =>
      `${conversation(name)}连续 ${times} 次调用 ${tools}，参数和结果都相同。`,
    failing: (name, tools, times) =>
      `${conversation(name)}连续 ${times} 次调用 ${tools}，每次都失败。`,
    fix: "中断它。若要让 Hermes 自动中断，请开启强制停止。",
  },
  provider: {
    text: (provider, calls, minutes, answered) =>
      `${minutes} 分钟内对服务商 ${provider} 的 ${count(calls)} 次调用失败${answered ? "" : "，此后没有成功过"}。`,
    fix: "稍等，或改用其他服务商。",
    refusedFix: "检查它的密钥和余额。",
  },
  spike: {
    hour: (spent, usual) => `最近一小时花费了 ${spent}，而繁忙的一小时通常为 ${usual}。`,
    day: (spent, usual) => `最近 24 小时花费了 ${spent}，而繁忙的一天通常为 ${usual}。`,
    fix: "查看是哪个对话花费的，若已失控请停止它。",
  },
  budget: {
    periods: { day: "每日预算", month: "每月预算" },
    states: { exceeded: "已超支", near: "即将用完", on_course_to_exceed: "预计会超支" },
    text: (budget, state, spent, limit, atLeast) =>
      `${budget}${state}：${atLeast ? "至少" : ""}已用 ${spent}，预算为 ${limit}。`,
    fix: "这里无法阻止 Hermes 花费。请暂停任务，或换用更便宜的模型。",
  },
  unpriced: {
    text: (model, tokens, days) =>
      `${model} 没有价格，费用中不含它最近 ${days} 天的 ${tokens} token。`,
    fix: "在配置的 [prices] 下填写价格，本地模型填 0。",
  },
  leak: {
    text: (name, rate, rss) => `${name} 的内存正以 ${rate} 增长，目前占用 ${rss}。`,
    fix: "重启它以释放内存。",
  },
  orphans: {
    text: (n, rss) => `Hermes 遗留了 ${count(n)} 个进程，共占用 ${rss}。`,
    fix: "结束不需要保留的进程。",
  },
  memory: {
    text: (file, fill, chars, limit) => `${file} 已用 ${fill}：${chars} / ${limit} 字符。`,
    fix: "让智能体整理它，或提高上限。",
  },
  skill: {
    dropped: (name) => `Hermes 没有加载技能“${name}”。`,
    faulty: (name) => `技能“${name}”的头部元数据有误。`,
    shadowed: (by) => `${by} 中的技能与它同名，且优先加载。`,
    fix: (path) => `编辑 ${path}。`,
  },
  database: {
    growth: (grown, size) => `state.db 一天内增长了 ${grown}，达到 ${size}。`,
    wal: (size) => `state.db 的预写日志已达 ${size}。`,
    size: (size) => `state.db 已达 ${size}。`,
    free: (size) => `所在磁盘剩余 ${size}。`,
    fix: "清理旧会话，然后运行“hermes sessions optimize”回收空间。",
    walFix: "关闭一直打开该数据库的程序，然后重启网关。",
  },
  source: {
    text: (source, kind) => `${source} ${sourceStates[kind][0]}。`,
    fix: (kind) => sourceStates[kind][1],
  },
};
