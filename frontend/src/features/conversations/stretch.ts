export interface Stretch {
  offset: number;
  limit: number;
}

// This many messages leave room to scroll while more are fetched, and for new ones at the end.
const MARGIN = 40;
const LEAST_MARGIN = 15;

/** Chooses the messages to hold around those on screen, and keeps the last choice while it fits. */
export function stretchAround(first: number, last: number, held?: Stretch): Stretch {
  const serves =
    held &&
    held.offset <= Math.max(first - LEAST_MARGIN, 0) &&
    held.offset + held.limit > last + LEAST_MARGIN;
  const offset = Math.max(first - MARGIN, 0);
  return serves ? held : { offset, limit: last + MARGIN - offset };
}
