// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { en } from "./en";

export const zh: typeof en = {
  findings: {
    approval_waiting: {
      text: (name) => `对话“${name}”中有一条命令等待你批准。`,
      expires: (time) => `Hermes 将在 ${time} 拒绝它。`,
      inTerminal: "请在它的终端中回答。",
      inChat: "在它的聊天中发送 /approve 或 /deny。",
      group: (n) => `${n} 条命令等待你批准。`,
    },
  },
};
