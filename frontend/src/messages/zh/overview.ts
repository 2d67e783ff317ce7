import type { Messages } from "../en";
import { count } from "../numbers";

export const overview: Messages["overview"] = {
  title: "概览",
  now: "现在",
  idle: "没有正在进行的对话。",
  lastActive: "最近活动：",
  thinking: "等待模型回复",
  spend: (days) => `最近 ${days} 天的花费`,
  today: "今天",
  inAWeek: "近 7 天",
  fullest: "本周上下文最满：",
  rss: "实时 RSS",
  rssTotal: (n) => `${count(n)} 个进程`,
  noProcess: "没有正在采样的进程。进程启动两秒后会显示在这里。",
  due: (isLate) => (isLate ? "本应运行" : "下次运行"),
  recent: "昨天以来",
  quiet: "昨天以来没有动静。",
  sessionsActive: (n) => `${count(n)} 个活跃会话`,
  spent: (cost, tokens) => `${tokens} token，${cost}`,
  memoryChanged: (file, entries) => `${file} 有变更，现有 ${count(entries)} 条`,
  skillsUsed: "用过的技能",
  skillsChanged: "新增或修改的技能",
  projectsActive: "涉及的项目",
};
