export const shell = {
  pages: "Pages",
  allProfiles: "All profiles",
  range: "Time range",
  ranges: { today: "Today", "7d": "7 days", "30d": "30 days", "90d": "90 days" },
  allTime: "All time",
  live: "Live",
  connecting: "Connecting…",
  offline: (age: string) => `Offline · data is ${age} old`,
  eventTrouble: {
    silent:
      "Files in the home change without file events, so changes show up to 15 seconds late. Start hermes-watch with --poll.",
    refused:
      "The system gives no more file watches, so changes are found by polling. On Linux, raise fs.inotify.max_user_watches and max_user_instances, or start hermes-watch with --poll.",
  },
  demo: "Demo",
  demoNote: "This home is invented, prices included.",
  apiReference: "API reference",
  language: "Language",
  translation: "",
  curl: "curl",
  copy: "Copy",
  copied: "Copied",
  unreachable: "The server does not answer.",
  lastGood: (when: string) => `Showing what it held ${when}.`,
  firstPage: "First page",
  nextPage: "Next page",
  notFound: "There is no such page",
  crashed: "This page could not be shown. Reload to try again.",
  image: (alt: string) => `[image not loaded${alt && `: ${alt}`}]`,
};

export const noHome = {
  title: "No Hermes home yet",
  looked: "Looked for one in",
  waiting: "This page comes alive as soon as that folder appears.",
  elsewhere: "If your home is somewhere else:",
  demo: "To look around with invented data:",
};
