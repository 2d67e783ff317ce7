import type { Messages } from "../en";

export const keys: Messages["keys"] = {
  title: "快捷键",
  skip: "跳到正文",
  palette: "前往页面、对话、任务、技能或消息",
  page: "页面",
  searchFor: (words) => `在全部内容中搜索“${words}”`,
  meanings: {
    "Ctrl K": "快速前往（Mac 上为 ⌘ K）",
    "/": "搜索全部",
    j: "下一行",
    k: "上一行",
    Enter: "打开此行",
    "?": "显示快捷键",
    Esc: "关闭",
  },
};
