import type { Messages } from "../en";

export const shell: Messages["shell"] = {
  pages: "页面",
  allProfiles: "全部配置档",
  range: "时间范围",
  ranges: { today: "今天", "7d": "7 天", "30d": "30 天", "90d": "90 天" },
  allTime: "全部时间",
  live: "实时",
  connecting: "连接中…",
  offline: (age) => `离线 · 数据为 ${age}前`,
  eventTrouble: {
    silent:
      "主目录中的文件变化没有产生文件事件，因此最多延迟 15 秒才会显示。请用 --poll 启动 hermes-watch。",
    refused:
      "系统的文件监视数已用尽，因此改用轮询发现变化。在 Linux 上，请调高 fs.inotify.max_user_watches 和 max_user_instances，或用 --poll 启动 hermes-watch。",
  },
  demo: "演示",
  demoNote: "此主目录的内容和价格均为虚构。",
  apiReference: "API 参考",
  language: "语言",
  translation: "中文由模型撰写，未经人工审校。",
  curl: "curl",
  copy: "复制",
  copied: "已复制",
  unreachable: "服务器没有响应。",
  lastGood: (when) => `显示的是${when}的内容。`,
  firstPage: "第一页",
  nextPage: "下一页",
  notFound: "没有这个页面",
  crashed: "无法显示此页面，请刷新重试。",
  image: (alt) => `[图片未加载${alt && `：${alt}`}]`,
};

export const noHome: Messages["noHome"] = {
  title: "还没有 Hermes 主目录",
  looked: "查找位置",
  waiting: "该文件夹出现后，此页面会立即更新。",
  elsewhere: "如果主目录在别处：",
  demo: "用虚构数据体验：",
};
