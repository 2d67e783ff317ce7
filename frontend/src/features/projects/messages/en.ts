export const en = {
  projects: {
    title: "Projects",
    lead: "Declared projects, and the repositories and folders that sessions worked in.",
    empty: "No projects yet. Run `hermes chat` in a repository, or use `hermes project create`.",
    project: "Project",
    noProjectNote: "Sessions with no recorded folder, such as chats and cron runs",
    sessions: "Sessions",
    kinds: { declared: "Declared", repository: "Repository", folder: "Folder", none: "" },
    clean: "Clean",
    changed: (n: number) => `${n} changed`,
    untracked: (n: number) => `${n} untracked`,
    detached: "detached HEAD",
    noCommits: "No commits yet",
    missing: "Not found on this machine",
    notGit: "Not a git repository",
  },
};
