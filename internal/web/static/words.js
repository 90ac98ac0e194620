// @ts-check
// Spells numbers, sizes and times for people.

/** @param {number} n */
export function count(n) {
  return n.toLocaleString("en", n >= 1e8 ? { notation: "compact", maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
}

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.round(millis / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/**
 * Spells a time to the second.
 * @param {string} iso
 */
export const wall = (iso) => iso.replace("T", " ").slice(0, 19);

/**
 * Reads a time on the job's wall clock, which the browser's zone must not shift.
 * @param {string} text a date, or a time with no offset or that of UTC
 */
export const millis = (text) => Date.parse(text.length <= 10 ? text : text.replace(" ", "T").replace(/\+00$/, "") + "Z");

/**
 * Makes a sentence of a clause. A name that leads it, such as pgweir.status, keeps its case.
 * @param {string} clause
 */
export function sentence(clause) {
  const text = /^[a-z]+[ ,]/.test(clause) ? clause.charAt(0).toUpperCase() + clause.slice(1) : clause;
  return /[.?;]$/.test(text) ? text : text + ".";
}
