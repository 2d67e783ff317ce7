// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { en } from "./en";

export const zh: typeof en = {
  actions: {
    verbs: {
      run: {
        button: "立即运行",
        question: (name) => `立即运行任务“${name}”？`,
        effect: "它会像平时一样执行、消耗 token 并投递结果。",
        task: (name) => `运行任务“${name}”`,
        done: (name) => `已按请求运行任务“${name}”。`,
      },
      pause: {
        button: "暂停",
        question: (name) => `暂停任务“${name}”？`,
        effect: "恢复之前它不会再运行。已开始的运行会继续。",
        task: (name) => `暂停任务“${name}”`,
        done: (name) => `已按请求暂停任务“${name}”。`,
      },
      resume: {
        button: "恢复",
        question: (name) => `恢复任务“${name}”？`,
        effect: "它将重新按计划运行。",
        task: (name) => `恢复任务“${name}”`,
        done: (name) => `已按请求恢复任务“${name}”。`,
      },
      restart: {
        button: "重启网关",
        question: (_) => "重启网关？",
        effect: "进行中的轮次和任务可能被中断，消息要等网关恢复后才会得到回复。",
        task: (_) => "重启网关",
        done: (_) => "已按请求重启网关。",
      },
    },
    outcomes: {
      running: (task) => `已请求 Hermes ${task}。`,
      failed: (task) => `已请求 Hermes ${task}，但失败了。`,
      timed_out: (task) => `已请求 Hermes ${task}，但因超时被终止。`,
    },
    states: { running: "进行中", succeeded: "已完成", failed: "失败", timed_out: "超时" },
    inProfile: (name) => `配置档：${name}。`,
    goesOn: "关闭此窗口后操作仍会继续，结果会记入时间线。",
    becameGateway:
      "此网关不由服务管理器运行，因此现在运行在 hermes-watch 之下。" +
      "`hermes gateway install` 可将其安装为服务。",
    lost: "没有收到回应，无法确定是否已执行。请查看时间线。",
    cancel: "取消",
    close: "关闭",
  },
};
