// The totals, and the tables of reasons, statuses, attention, checks, codes and any field.
const examples = new Map(data.groups.map((group) => [String(group.group), group.examples]));
const hasStatus = (status) => (call) => call.status && call.status === status;
const statusKnown = data.calls.some((call) => call.status);

function medianTime(calls) {
  const times = calls.map((call) => call.duration).filter((time) => time != null).sort((a, b) => a - b);
  return times.length ? (times[times.length >> 1] + times[(times.length - 1) >> 1]) / 2 : null;
}

// A row is a name, its calls, and the filter that lists them.
function rowsBy(calls, filter, valueOf, nameOf = (value) => value ?? "(none)") {
  return [...groupBy(calls, valueOf)]
    .map(([value, some]) => ({ name: nameOf(value), value, calls: some, filter: value == null ? null : { [filter]: value } }))
    .sort((a, b) => b.calls.length - a.calls.length);
}

function firstColumns(title, rows, total, beneath = () => null) {
  const most = rows.reduce((size, row) => Math.max(size, row.calls.length), 1);
  const cell = (row) => [
    row.filter ? button(row.name, () => go("calls", { ...row.filter, call: "" })) : row.name,
    row.rise && element("span", { className: "tag" }, row.rise.text),
    element("div", { className: "bar", style: `width:${(100 * row.calls.length) / most}%` }),
    beneath(row),
  ];
  return [
    { title, value: (row) => row.name, cell },
    { title: "Calls", value: (row) => row.calls.length, cell: (row) => count(row.calls.length) },
    { title: "Share", value: (row) => row.calls.length / total, cell: (row) => percent(row.calls.length / total) },
  ];
}

const resultColumns = [
  { title: "Median time", value: (row) => medianTime(row.calls), cell: (row) => clock(medianTime(row.calls)) || "–" },
  ...(statusKnown ? ["resolved", "pending", "unresolved"] : []).map((name) => shareColumn(titleOf(name), hasStatus(name))),
  shareColumn("Attention", needsAttention),
];

function showReasons(calls) {
  const period = periodOf(calls);
  const rows = rowsBy(calls, "reason", (call) => call.group, (group) => labels.get(group));
  rows.sort((a, b) => NOT_REASONS.has(a.value) - NOT_REASONS.has(b.value));
  for (const row of rows) row.rise = period && riseOf(row.calls, period, rows.length);
  // Under a filter, the examples come from the calls that pass it.
  const said = (row) => activeFilters().length || !examples.has(row.value)
    ? row.calls.map((call) => call.lines?.find(([section]) => section === "reason")?.[2])
    : examples.get(row.value);
  const beneath = (row) => element("div", { className: "examples quiet" }, distinct(said(row)).slice(0, 2).map((text) => element("q", {}, text)));
  const trend = { title: "Trend", value: (row) => row.rise?.points, cell: (row) => sparkline(row.calls, period) };
  showTable("reasons", [...firstColumns("Reason", rows, calls.length, beneath), ...(period ? [trend] : []), ...resultColumns], rows);
  byId("trend-note").textContent = trendNote(period, rows.some((row) => row.rise));
  return rows.filter((row) => !NOT_REASONS.has(row.value)).length;
}

function showAnswers(calls) {
  const withStatus = calls.filter((call) => call.status);
  const statuses = rowsBy(withStatus, "status", (call) => call.status, titleOf);
  showTable("statuses", firstColumns("Status", statuses, withStatus.length), statuses);
  const judged = calls.filter((call) => call.flags);
  const flags = (judged.length ? data.flags : []).map((name) =>
    ({ name: titleOf(name), calls: judged.filter((call) => call.flags.includes(name)), filter: { attention: name } }));
  showTable("attention", firstColumns("Flag", flags, judged.length), flags);
  const checks = checkNames.map((name) =>
    ({ name, calls: calls.filter((call) => fieldOf(call.checks, name) === false), filter: { attention: `check:${name}` } }));
  const passed = (row) => shareOf(calls, (call) => fieldOf(call.checks, row.name));
  const [name, failed] = firstColumns("Check", checks, calls.length);
  showTable("checks", [name, { ...failed, title: "Failed" }, { title: "Passed", value: (row) => passed(row).share, cell: (row) => passed(row).text }], checks);
  const codes = codeNames.length ? rowsBy(calls, "code", (call) => call.code) : [];
  showTable("codes", [...firstColumns("Code", codes, calls.length), ...resultColumns], codes);
}

function showField(calls) {
  const name = byId("by").value;
  const rows = fields.has(name) ? rowsBy(calls, `field.${name}`, (call) => fieldOf(call.facts, name)) : [];
  const checks = checkNames.map((check) => shareColumn(check, (call) => fieldOf(call.checks, check)));
  const silence = (row) => {
    const timed = row.calls.filter((call) => call.silence != null);
    return timed.reduce((sum, call) => sum + call.silence, 0) / timed.reduce((sum, call) => sum + call.duration, 0);
  };
  const quiet = { title: "Silence", value: silence, cell: (row) => percent(silence(row)) };
  showTable("by-field", [...firstColumns(name, rows, calls.length), ...resultColumns, quiet, ...checks], rows);
}

function addFieldChoice() {
  const names = [...fields.keys()];
  byId("by").append(...names.map((name) => new Option(name)));
  byId("by").dataset.usual = names.find((name) => /agent/i.test(name)) ?? names.find((name) => /queue|team/i.test(name)) ?? names[0] ?? "";
}

function showOverview() {
  const calls = filtered(data.calls);
  const totals = [
    ["Calls", count(calls.length)],
    ["Reasons", showReasons(calls)],
    ["Median time", clock(medianTime(calls)) || "–"],
    ["Resolved", shareOf(calls, hasStatus("resolved")).text],
    ["Need attention", calls.some((call) => needsAttention(call) != null) ? count(calls.filter(needsAttention).length) : "–"],
  ];
  byId("totals").replaceChildren(
    ...totals.map(([title, value]) => element("div", {}, element("dt", {}, title), element("dd", {}, value))));
  showAnswers(calls);
  showField(calls);
}
