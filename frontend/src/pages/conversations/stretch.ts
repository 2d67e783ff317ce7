interface Stretch {
  offset: number;
  limit: number;
}

// Enough to scroll on while the next are fetched, and to receive new ones at the end.
const MARGIN = 40;
const LEAST_MARGIN = 15;

/** The messages to hold for those on screen. The same as before, for as long as that serves. */
export function stretchAround(first: number, last: number, held?: Stretch): Stretch {
  const serves =
    held &&
    held.offset <= Math.max(first - LEAST_MARGIN, 0) &&
    held.offset + held.limit > last + LEAST_MARGIN;
  const offset = Math.max(first - MARGIN, 0);
  return serves ? held : { offset, limit: last + MARGIN - offset };
}
