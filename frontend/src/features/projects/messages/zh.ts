// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { en } from "./en";

export const zh: typeof en = {
  projects: {
    title: "项目",
    lead: "已声明的项目，以及会话工作过的仓库和文件夹。",
    empty: "还没有项目。在仓库中运行 `hermes chat`，或使用 `hermes project create`。",
    project: "项目",
    noProjectNote: "没有记录文件夹的会话，例如聊天和定时任务",
    sessions: "会话",
    kinds: { declared: "已声明", repository: "仓库", folder: "文件夹", none: "" },
    clean: "无改动",
    changed: (n) => `${n} 个已修改`,
    untracked: (n) => `${n} 个未跟踪`,
    detached: "分离的 HEAD",
    noCommits: "还没有提交",
    missing: "本机上找不到",
    notGit: "不是 git 仓库",
  },
};
