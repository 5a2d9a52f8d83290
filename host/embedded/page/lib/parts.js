// The small pieces that every view is made of.

import { h } from "./dom.js";
import { ago, moment } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Address } from "./types.js" */

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Child | Child[], style?: string]} Column
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} columns
 * @param {string} whenEmpty
 */
export function table(rows, columns, whenEmpty) {
  if (rows.length === 0) return h("p", "empty", whenEmpty);
  const shown = columns.filter((column) => column !== false);
  const titles = shown.map(([title, , style]) => h("th", { scope: "col", class: style }, title));
  const lines = rows.map((row) => {
    const cells = shown.map(([, cell, style]) => h("td", style ?? "", cell(row)));
    return h("tr", "", cells);
  });
  const whole = h("table", "", h("thead", "", h("tr", "", titles)), h("tbody", "", lines));
  return h("div", "table", whole);
}

/**
 * @param {string} title
 * @param {Child | Child[]} body
 * @param {Child[]} extras shown beside the title
 */
export function card(title, body, ...extras) {
  const head = h("header", "", h("h2", "", title), h("div", "row", extras));
  return h("section", { class: "card", "aria-label": title }, head, body);
}

/**
 * @param {Child | Child[]} title
 * @param {Child[]} actions
 */
export const heading = (title, ...actions) =>
  h("div", "heading", h("h1", "", title), h("div", "row", actions));

/** @param {[label: string, value: string, detail: string][]} figures */
export function tiles(...figures) {
  const all = figures.map(([label, value, detail]) =>
    h("div", "card", h("dt", "", label), h("dd", "figure", value), h("dd", "muted", detail)),
  );
  return h("dl", "tiles", all);
}

/** @param {string} state */
export const badge = (state) => h("span", { class: "badge", "data-state": state }, state);

/** @param {string} text */
export const code = (text) => h("code", "", text);

/** @param {string} message */
export const problem = (message) => h("p", { class: "notice bad", role: "alert" }, message);

/** @param {string} message */
export const notice = (message) => h("p", "notice", message);

/** @param {string | null} error a line of it, under a table cell's main text */
export const errorLine = (error) => error && h("div", { class: "error-line", title: error }, error);

/** @param {string} time */
export const since = (time) => h("time", { datetime: time, title: moment(time) }, ago(time));

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} [style]
 */
export const button = (label, onclick, style) =>
  h("button", { type: "button", class: style, onclick }, label);

/**
 * @param {number} value
 * @param {number} max
 * @param {string} text
 */
export const gauge = (value, max, text) =>
  h("label", "gauge", text, h("progress", { value, max: max || 1 }));

/**
 * @param {Address} pipeline
 * @param {string} tab
 */
export const linkTo = ({ tenant, name }, tab = "overview") =>
  `#/${["pipelines", tenant, name, tab].map(encodeURIComponent).join("/")}`;

/**
 * @param {string} label
 * @param {[title: string, href: string, isCurrent: boolean][]} links
 */
export function navigation(label, links) {
  const items = links.map(([title, href, isCurrent]) =>
    h("a", { href, "aria-current": isCurrent && "page" }, title),
  );
  return h("nav", { "aria-label": label }, items);
}
