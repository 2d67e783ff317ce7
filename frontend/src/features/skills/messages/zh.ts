// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { en } from "./en";

export const zh: typeof en = {
  skills: {
    title: "技能",
    lead: "磁盘上的全部技能，以及 Hermes 是否加载。",
    empty: "还没有技能。用 `hermes skills install` 安装，或让智能体编写。",
    search: "按名称或描述筛选",
    skill: "技能",
    category: "分类",
    allCategories: "全部分类",
    origin: "来源",
    uses: "使用",
    views: "查看",
    patches: "编辑",
    lastUsed: "上次使用",
    changed: "修改时间",
    file: "SKILL.md",
    path: "路径",
    frontMatter: "头部元数据",
    noRecord: "Hermes 没有此技能的使用记录，但这不代表它从未被使用。",
    disabledOn: (platforms) => `已在 ${platforms.join("、")} 上禁用。`,
    onlyIn: (folder) => `Hermes 只向在 ${folder} 中工作的会话提供它。`,
    statuses: {
      active: "启用",
      conditional: "有条件",
      disabled: "已禁用",
      archived: "已归档",
      ignored: "被忽略",
    },
    flags: { unused: "未使用", shadowed: "被遮蔽", clashing: "名称冲突", broken: "已损坏" },
    flagNotes: {
      unused: "从未使用，或 30 天内未使用。它的描述仍随每次提示词发送。",
      shadowed: "Hermes 加载的是另一个同名技能。",
      clashing: "它的名称不唯一，Hermes 拒绝按名称加载。",
      broken: "文件有误，Hermes 无法加载它。",
    },
    unrecorded: "没有使用记录",
    seeLoaded: "查看实际加载的技能。",
    show: "显示",
    tabs: { list: "技能", history: "历史" },
    origins: {
      bundled: "内置",
      hub: "技能中心",
      agent: "智能体",
      local: "本地",
      external: "外部",
      project: "项目",
    },
  },
  findings: {
    skill_broken: {
      dropped: (name) => `Hermes 没有加载技能“${name}”。`,
      faulty: (name) => `技能“${name}”的头部元数据有误。`,
      shadowed: (by) => `${by} 中的技能与它同名，且优先加载。`,
      clashes: (others) => `${others} 也使用这个名称，Hermes 拒绝按名称加载。`,
      clashFix: "重命名或删除其中一个。",
      fix: (path) => `编辑 ${path}。`,
      group: (n) => `${n} 个技能有问题。`,
    },
  },
};
