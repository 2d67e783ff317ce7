export const keys = {
  title: "Keys",
  skip: "Skip to the content",
  palette: "Go to a page, conversation, job, skill or message",
  page: "Page",
  searchFor: (words: string) => `Search everything for “${words}”`,
  meanings: {
    "Ctrl K": "Go to anything (⌘ K on a Mac)",
    "/": "Search everything",
    j: "Next row",
    k: "Previous row",
    Enter: "Open the row",
    "?": "These keys",
    Esc: "Close",
  },
};
