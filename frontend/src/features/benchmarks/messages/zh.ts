// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { tenths } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  benchmarks: {
    title: "基准测试",
    empty: "还没有运行过。试试 `hermes-watch profile --all`。",
    scenario: "场景",
    latest: "各场景的最近一次运行",
    last: "最近一次",
    command: "命令",
    runtime: "运行时",
    machine: "机器",
    platform: "平台",
    log: "日志",
    wholeMilliseconds: (ms) => `${ms} ms`,
    history: (scenario) => `${scenario} 的历次运行`,
    runHeading: "运行",
    ran: "运行时间",
    run: (n) => `第 ${n} 次`,
    peak: "峰值 RSS",
    elapsed: "耗时",
    milliseconds: (ms) => `${tenths(ms)} ms`,
    iterations: "迭代次数",
    metric: "指标",
    commit: "提交",
    dirty: (commit) => `${commit}，有改动`,
    delta: "变化",
    change: (share) => `${share > 0 ? "+" : ""}${tenths(share * 100)}%`,
    investigate: "需排查",
    statuses: { failed: "失败", timed_out: "超时" },
    first: "首次成功运行。",
    conditions: { command: "命令", machine: "机器", runtime: "运行时" },
    differs: (field, was, is) => `无法比较：${field}原为 ${was}，现为 ${is}。`,
    changed: (field) => `${field}已改变`,
    note: "变化指峰值 RSS 与命令、机器、运行时都相同的上一次运行之比。",
  },
};
