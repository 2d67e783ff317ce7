// Simplified Chinese, written by a language model and not reviewed by a person.

import type { Messages } from "../en";
import { count } from "../numbers";
import { changes } from "./changes";
import { context } from "./context";
import { costs } from "./costs";
import { cron } from "./cron";
import { findings } from "./findings";
import { keys } from "./keys";
import { logs } from "./logs";
import { memory } from "./memory";
import { overview } from "./overview";
import { processes } from "./processes";
import { projects } from "./projects";
import { search } from "./search";
import { sessions } from "./sessions";
import { noHome, shell } from "./shell";
import { skills } from "./skills";
import { system } from "./system";
import { transcript } from "./transcript";

export const zh: Messages = {
  product: "hermes-watch",
  unknown: "未知",
  never: "从未",
  none: "无",
  justNow: "刚刚",
  loading: "加载中…",
  all: "全部",
  status: "状态",
  profile: "配置档",
  noMatch: "没有符合筛选条件的内容。",
  unreadable: "未知：有数据源无法读取。",
  showAll: (n) => `显示全部 ${count(n)} 项`,
  andMore: (n) => `另有 ${n} 项`,
  units: {
    seconds: (s) => `${s}秒`,
    minutes: (min, s) => `${min}分${s}秒`,
    hours: (h, min) => `${h}小时${min}分`,
    days: (d, h) => `${d}天${h}小时`,
  },
  shell,
  keys,
  noHome,
  overview,
  findings,
  sessions,
  transcript,
  context,
  search,
  costs,
  cron,
  memory,
  skills,
  changes,
  logs,
  projects,
  processes,
  system,
};
