// Numbers, sizes and times, as people read them.

export const NONE = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en");

/** @param {number | null} number */
export const count = (number) => (number === null ? NONE : whole.format(number));

/** @param {number | null} number */
export const compact = (number) => (number === null ? NONE : short.format(number));

/** @param {number} perSecond */
export const rate = (perSecond) => (perSecond < 10 ? compact(perSecond) : count(perSecond));

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.floor(Math.log2(Math.max(size, 1)) / 10);
  return `${Number((size / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${count(seconds / 60)} min` : `${count(seconds / 3600)} h`;
}

/** @param {string | number} time */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

/**
 * The local date and time, in the form that a replay's start takes. Swedish writes it so.
 * @param {string} time
 */
export const moment = (time) => new Date(time).toLocaleString("sv");

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return relative.format(-minutes, "minute");
  const hours = Math.floor(minutes / 60);
  if (hours < 48) return relative.format(-hours, "hour");
  return relative.format(-Math.floor(hours / 24), "day");
}

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));
