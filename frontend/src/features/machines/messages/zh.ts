// This Simplified Chinese was written by a language model, and no person has reviewed it.

import type { en } from "./en";

export const zh: typeof en = {
  machines: {
    title: "机器",
    thisMachine: "本机",
    today: "今天",
    thisMonth: "本月",
    together: "今天合计",
    partial: "不完整",
    lacks: (names) => `合计缺少 ${names} 的部分花费。`,
    lastSeenCounts: "没有响应的机器，按它最后一次响应时的花费计入。",
    asking: "尚未响应",
    unreachable: "无法连接",
    lastAnswered: "上次响应",
    isThisMachine: "就是本机，只计一次",
    sameAs: (name) => `与 ${name} 相同，只计一次`,
    counts: {
      critical: (n) => `${n} 项严重`,
      warning: (n) => `${n} 项警告`,
      info: (n) => `${n} 项提示`,
    },
    allClear: "一切正常",
    noFindings: "没有待处理的问题",
    untitled: "一轮对话",
    states: { waiting_for_user: "正在等你", stalled: "已停滞" },
    began: "始于",
  },
  findings: {
    machine_unreachable: {
      text: (name, state) => `机器 ${name} ${state}。`,
      states: {
        no_connection: "无法连接",
        certificate: "的证书不受信任",
        timeout: "响应超时",
        token: "拒绝了令牌",
        host: "拒绝了请求",
        redirect: "返回了重定向，这里不会跟随",
        too_large: "的响应过大",
        wrong: "的响应不像 hermes-watch",
      },
      fixes: {
        no_connection: "检查它是否开机、hermes-watch 是否在运行，以及配置中的 url。",
        certificate: "更新证书，或用 SSL_CERT_FILE 指定其颁发机构的文件。",
        timeout: "检查它是否开机，以及它的负载和网络。",
        token: "把那台服务器的令牌写在配置中它的名称下。",
        host: "在那台机器上用 --allowed-host 加上这个名称来启动 hermes-watch。",
        redirect: "在配置中填写它的最终地址。",
        too_large: "检查它的 url 是否指向 hermes-watch。",
        wrong: "检查它的 url 是否指向 hermes-watch（包括子路径），并查看那里的日志。",
      },
      group: (n) => `${n} 台机器没有可用的响应。`,
    },
  },
};
