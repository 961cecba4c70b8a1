// The data, and small helpers. Text reaches the page only as text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const readBlock = (id) => JSON.parse(byId(id).textContent);
const data = readBlock("index");
const NOT_REASONS = new Map([["other", "Fits no group"], ["none", "No reason found"]]);
const labels = new Map([...data.groups.map((group) => [String(group.group), group.label]), ...NOT_REASONS]);
const listed = data.calls.filter((call) => call.lines);
listed.forEach((call, slot) => { call.slot = slot; });

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child || child === 0) made.append(child);
  return made;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const fieldOf = (object, name) => (Object.hasOwn(object, name) ? object[name] : undefined);
const distinct = (values) => [...new Set(values)].filter((value) => value != null);
const count = (number) => number.toLocaleString("en");
const percent = (share) => (Number.isFinite(share) ? `${Math.round(100 * share)}%` : "–");
const titleOf = (name) => (name === "follow_up" ? "Follow-up" : name[0].toUpperCase() + name.slice(1));
const clock = (seconds) =>
  seconds == null ? "" : `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const button = (text, onclick, className = "") => element("button", { type: "button", onclick, className }, text);

const checkNames = distinct(data.calls.flatMap((call) => Object.keys(call.checks)));
const codeNames = distinct(data.calls.map((call) => call.code)).sort();
const failedChecks = (call) => checkNames.filter((name) => fieldOf(call.checks, name) === false);
const needsAttention = (call) => (call.flags || checkNames.length ? Boolean(call.flags?.length || failedChecks(call).length) : null);

function saveFile(name, parts, type) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  element("a", { href, download: name }).click();
}

function tell(message) {
  byId("message").textContent = message;
}
