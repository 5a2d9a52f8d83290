// A time chart. The lines stretch with the card and the labels are HTML, so nothing is measured.

import { h, svg } from "./dom.js";
import { clock, compact, rate } from "./format.js";
import { card } from "./parts.js";

/** @import { Point } from "./types.js" */
/** @typedef {[label: string, colour: string, read: (point: Point) => number | null]} Series */

const BANDS = 4;

/**
 * @param {string} title
 * @param {Point[]} points evenly spaced, oldest first
 * @param {Series[]} series
 */
export function chart(title, points, series) {
  const legend = series.map(([label, colour]) => h("span", `key ${colour}`, label));
  if (points.length < 2)
    return card(title, h("p", "empty chart", "Collecting figures…"), ...legend);

  const step = roundStep(
    Math.max(...series.flatMap(([, , read]) => points.map((it) => read(it) ?? 0))),
  );
  const levels = Array.from({ length: BANDS + 1 }, (_, band) => compact(step * (BANDS - band)));
  const times = [0, 0.5, 1].map((share) => {
    const [first = 0, last = 0] = [points[0], points.at(-1)].map((it) =>
      Date.parse(it?.time ?? ""),
    );
    return clock(first + share * (last - first));
  });
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${points.length - 1} ${BANDS}`, preserveAspectRatio: "none", role: "img" },
    svg("title", {}, title),
    levels.map((_, band) => svg("path", { class: "grid", d: `M0 ${band}H${points.length - 1}` })),
    series.map(([, colour, read]) => curve(colour, points.map(read), step)).reverse(),
  );
  const readings = points.map((point) => reading(point, series));
  const plot = h("div", "plot", drawing, h("div", "readings", readings));
  return card(
    title,
    h("div", "chart", axis("levels", levels), plot, axis("times", times)),
    ...legend,
  );
}

/**
 * The smallest round height of a band that lets the chart reach `highest`.
 * @param {number} highest
 */
function roundStep(highest) {
  const least = Math.max(highest / BANDS, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 3, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * An unknown value is a break in the line, and not a zero.
 * @param {string} colour
 * @param {(number | null)[]} values
 * @param {number} step
 */
function curve(colour, values, step) {
  let [line, area] = ["", ""];
  values.forEach((value, x) => {
    if (value === null) return;
    const place = `${x} ${(BANDS - value / step).toFixed(3)}`;
    const [begins, ends] = [values[x - 1] == null, values[x + 1] == null];
    line += `${begins ? "M" : "L"}${place}h0`;
    area += `${begins ? `M${x} ${BANDS}` : ""}L${place}${ends ? `V${BANDS}Z` : ""}`;
  });
  const paths = [svg("path", { class: "area", d: area }), svg("path", { class: "line", d: line })];
  return svg("g", { class: colour }, paths);
}

/**
 * @param {string} style
 * @param {string[]} labels
 */
function axis(style, labels) {
  const marks = labels.map((label) => h("span", "", label));
  return h("div", style, marks);
}

/**
 * What the pointer reveals over one point.
 * @param {Point} point
 * @param {Series[]} series
 */
function reading(point, series) {
  const values = series.map(([label, colour, read]) => {
    const value = read(point);
    return h("span", `key ${colour}`, `${label}: ${value === null ? "unknown" : rate(value)}`);
  });
  return h("div", "", h("div", "reading", h("b", "", clock(point.time)), values));
}
