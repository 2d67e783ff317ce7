// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { en } from "./en";

export const zh: typeof en = {
  change: {
    title: "费用变化",
    up: (usd) => `增加了 ${usd}。`,
    down: (usd) => `减少了 ${usd}。`,
    same: "没有变化。",
    against: (after, before) => `本期 ${after}，上一期 ${before}。`,
    nothingBefore: "还没有更早的期间可供比较。",
    periods: (after, before) => `${after}，对比 ${before}。`,
    recordsBegin: (time) => `记录始于 ${time}。`,
    unpriced: "没有价格的用量不计费用。",
    rest: (usd) => `其余合计（${usd}）。`,
    sentence: (subject, predicate, usd) => `${subject} ${predicate}（${usd}）。`,
    inTask: (subject, task) => `${subject} 的 ${task}`,
    workloads: {
      cron_job: (name) => `任务 ${name}`,
      project: (name) => `项目 ${name}`,
      source: (name) => `来源 ${name}`,
    },
    causes: {
      asOften: (times, now, was) => `的运行次数是原来的 ${times} 倍，从 ${was} 次增至 ${now} 次`,
      runs: (now, was) => `运行了 ${now} 次，此前为 ${was} 次`,
      calls: (now, was) => `调用了 ${now} 次，此前为 ${was} 次`,
      prompt_size: (now, was) => `每次调用发送 ${now} token，此前为 ${was}`,
      output_size: (now, was) => `每次调用输出 ${now} token，此前为 ${was}`,
      cache: (now, was) => `的提示词有 ${now} 读自缓存，此前为 ${was}`,
      price: (now, was) => `每百万 token 花费 ${now}，此前为 ${was}`,
      model: (was, now) => `从 ${was} 换成了 ${now}`,
    },
    event: (what, time) => `可能的原因：${time}，${what}`,
    events: {
      settings: (keys) => `${keys} 被修改`,
      upgrade: (version) => `Hermes 升级到 ${version}`,
      action: (job) => `${job} 被运行、暂停或恢复`,
    },
  },
  miss: {
    idle: (time) => `空闲了 ${time}`,
    reasons: { compaction: "压缩之后", prompt_changed: "提示词有变", model: "换了模型" },
    tokens: (n) => `${n} token`,
  },
  savings: {
    title: "节省建议",
    total: (usd, bill) => `每月 ${bill} 中可省 ${usd}`,
    note: "按最近 30 天的用量折算为一个月。每项只计更大的几项之外的部分。",
    none: "按最近 30 天的用量，没有每月能省一美元以上的改动。",
    reading: "主目录仍在读取中，可能还有更多。",
    aMonth: (amount) => `每月 ${amount}`,
    alone: (usd) => `只改这一项可省 ${usd}`,
    included: (n) => `订阅内的 ${n} token`,
    unpriced: (n) => `没有价格的 ${n} token`,
    givesUp: (what) => `代价：${what}`,
    evidence: "查看依据",
    copy: "复制命令",
    carried: (size, calls) => `${calls} 次调用，每次携带 ${size} token。`,
    kinds: {
      unused_toolsets: {
        title: {
          job: (name) => `精简任务 ${name} 的工具`,
          platform: (name) => `精简 ${name} 的工具`,
        },
        unused: (names, seen) => `在 ${seen} 个对话中从未用到：${names}。`,
        rough: (seen) => `许多工具在 ${seen} 个对话中从未用到。没有插件时只能粗估其大小：`,
        fix: {
          job: "在 cron/jobs.json 中该任务的条目里，只保留需要的工具集。",
          platform: "在 config.yaml 中只保留需要的工具集。",
        },
        givesUp: "遇到特殊情况时无法使用这些工具。",
        allJobs: "该命令会从所有没有自己列表的任务中移除它们。",
      },
      unused_mcp_server: {
        title: (name) => `关闭 MCP 服务器 ${name}`,
        unused: "它的工具一个都没有用到。",
        fix: "在 config.yaml 中将其关闭。",
        givesUp: "重新开启之前无法使用它的工具。",
      },
      large_context_file: {
        title: (name) => `缩短 ${name}`,
        fix: "缩短到约 7,000 个字符，其余内容移到它所指向的文件中。",
        givesUp: "智能体需要时得自己去读其余内容。",
        cuts: "该命令会让 Hermes 略去所有更长的上下文文件的中间部分。",
      },
      unused_skills: {
        title: (n) => `停用 ${n} 个未使用的技能`,
        fix: "在 config.yaml 中停用，或用 `hermes skills config` 选择。",
        givesUp: "智能体将不再知道这些技能，文件仍会保留。",
      },
      short_cache_life: {
        title: "让缓存保留一小时",
        evidence: (n) => `${n} token 在停顿 5 到 60 分钟后被重新写入缓存。`,
        fix: "把缓存时长设为一小时。",
        givesUp: "写入缓存的价格变为输入的两倍，此数字已计入。",
      },
      poor_cache_use: {
        title: (model) => `让 ${model} 的缓存生效`,
        evidence: (share) => `${share} 的提示词未命中缓存，且不是停顿或压缩所致。`,
        fix: "改用模型厂商或某一家支持缓存的服务商。代理或跨服务商的路由会使缓存失效。",
        givesUp: "不再使用代理或跨服务商的路由。",
      },
      long_conversation: {
        title: (name) => `更早压缩“${name}”`,
        evidence: (size, calls) => `它超过 9.6 万 token 后又调用了 ${calls} 次，每次发送 ${size}。`,
        fix: "到 9.6 万 token 时发送 /compress，换话题时发送 /new。也可以让 Hermes 在该大小自动压缩。",
        givesUp: "较早的细节只保留摘要。工具结果很大时，Hermes 可能反复压缩，反而更贵。",
      },
      silent_job: {
        title: (name) => `只在有新情况时唤醒任务 ${name}`,
        evidence: (share, runs) => `最近 ${runs} 次运行中有 ${share} 回答了 [SILENT]。`,
        fix: (script) =>
          `让 ${script} 先检查有无新情况，没有时以下面这行结尾，Hermes 就不会调用模型。`,
        givesUp: "脚本没有检查的情况，任务会漏掉。",
      },
      costly_side_task: {
        title: (task) => `把 ${task} 交给更小的模型`,
        evidence: (calls, model) => `${calls} 次调用使用了 ${model}。`,
        fix: (model) => `把该任务交给 ${model}。`,
        anySmall: "价格约为三分之一的模型",
        givesUp: "小模型效果稍差，且必须能接受同样的输入。",
      },
    },
  },
};
