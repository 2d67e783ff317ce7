// This Simplified Chinese was written by a language model, and no person has reviewed it.

import { count } from "../../../messages/numbers";
import type { en } from "./en";

export const zh: typeof en = {
  overview: {
    title: "概览",
    recent: "昨天以来",
    quiet: "昨天以来没有动静。",
    timeline: "时间线",
    watchedSince: (when) => `记录始于 ${when}，更早的事件可能缺失。`,
    sessionsActive: (n) => `${count(n)} 个活跃会话`,
    spent: (cost, tokens) => `${tokens} token，${cost}`,
    memoryChanged: (file, entries) => `${file} 有变更，现有 ${count(entries)} 条`,
    moreChanges: (n) => `另有 ${count(n)} 次变更`,
    skillsUsed: "用过的技能",
    skillsChanged: "新增或修改的技能",
    projectsActive: "涉及的项目",
  },
};
