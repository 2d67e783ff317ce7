const ROWS = "main :is(tbody > tr, .rows > li, .scroller > ol > li, article.change)";

/** Moves the focus to the next or the previous row, and to its link where it has one. */
export function stepThroughRows(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>(ROWS)].filter((r) => r.checkVisibility());
  const current = rows.findLastIndex((row) => row.contains(document.activeElement));
  const inView = (row: HTMLElement) => row.getBoundingClientRect().top >= 0;
  const row = current < 0 ? rows.find(inView) : rows[current + step];
  if (!row) return;
  const link = [...row.querySelectorAll<HTMLElement>("a[href], summary")].find((each) =>
    each.checkVisibility(),
  );
  if (!link) row.tabIndex = -1;
  (link ?? row).focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}
