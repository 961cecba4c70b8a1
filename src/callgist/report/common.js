// The data, the filters and small helpers. Text reaches the page only as text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("index").textContent);
const NONE = "none";
const labels = new Map([...data.groups.map((own) => [String(own.group), own.label]), [NONE, "No reason found"]]);
const TITLES = { reason: "Reason", detail: "Detail", outcome: "Outcome", follow_up: "Follow-up" };
for (const call of data.calls) call.group = String(call.group ?? NONE);
const listed = data.calls.filter((call) => call.lines);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child || child === 0) made.append(child);
  return made;
}

const count = (number) => number.toLocaleString("en");
const percent = (share) => (Number.isFinite(share) ? `${Math.round(100 * share)}%` : "–");
const clock = (seconds) =>
  seconds == null ? "" : `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function addFilter(title, options, read) {
  const select = element("select", { ariaLabel: title }, new Option(`${title}: all`, ""));
  for (const [value, text] of options) select.add(new Option(text, value));
  byId("filters").append(select);
  return { select, read };
}

const filters = [
  addFilter("Reason", labels, (call) => call.group),
  ...Object.entries(data.filters).map(([key, values]) =>
    addFilter(key, values.map((value) => [value, `${key}: ${value}`]), (call) => call.facts[key])),
];

function filtered(calls) {
  const active = filters.map(({ select, read }) => [select.value, read]).filter(([value]) => value);
  return calls.filter((call) => active.every(([value, read]) => read(call) === value));
}

byId("notice").textContent = [
  listed.length < data.calls.length &&
    `The overview counts all ${count(data.calls.length)} calls. A sample of ${count(listed.length)} can be searched and opened.`,
  !data.masked && "Personal data in this report is not masked.",
].filter(Boolean).join(" ");
