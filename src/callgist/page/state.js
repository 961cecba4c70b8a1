// The filters, and the address that holds them with the view, the search and the open call.
const MOST_OPTIONS = 200; // A field with more values gets a box that suggests them.
const FIRST_FILTERS = 8;
const state = { view: "overview", values: new URLSearchParams() };
const stated = (name) => state.values.get(name) ?? "";

const fields = new Map();
for (const call of data.calls) {
  for (const [name, value] of Object.entries(call.facts)) {
    if (!fields.has(name)) fields.set(name, new Set());
    fields.get(name).add(value);
  }
}

const same = (values) => values.map((value) => [value, value]);
const filters = [
  { name: "reason", title: "Reason", options: [...labels], holds: (call, value) => call.group === value },
  { name: "status", title: "Status", options: same(data.statuses), holds: (call, value) => call.status === value },
  {
    name: "attention",
    title: "Attention",
    options: [["any", "any"], ...same(data.flags), ...checkNames.map((name) => [`check:${name}`, `failed ${name}`])],
    holds: (call, value) =>
      value === "any" ? needsAttention(call) : call.flags?.includes(value) || fieldOf(call.checks, value.slice(6)) === false,
  },
  { name: "code", title: "Code", options: same(codeNames), holds: (call, value) => call.code === value },
  ...[...fields].sort((a, b) => a[1].size - b[1].size).map(([name, values]) => ({
    name: `field.${name}`,
    title: name,
    options: same([...values].sort()),
    holds: (call, value) => fieldOf(call.facts, name) === value,
  })),
].filter((filter) => filter.options.length);
const dateFilters = [
  { name: "from", title: "From", holds: (call, value) => call.date && call.date >= value },
  { name: "to", title: "To", holds: (call, value) => call.date && call.date <= value },
];
const activeFilters = () => [...filters, ...dateFilters].filter((filter) => stated(filter.name));

function filtered(calls) {
  const active = activeFilters().map((filter) => [filter.holds, stated(filter.name)]);
  return calls.filter((call) => active.every(([holds, value]) => holds(call, value)));
}

function addressOf(view, changes) {
  const values = new URLSearchParams(state.values);
  for (const [name, value] of Object.entries(changes)) {
    if (value) values.set(name, value);
    else values.delete(name);
  }
  return `#${view}${String(values) ? "?" : ""}${values}`;
}

// Going somewhere is a step that Back undoes. Changing a filter is not.
function go(view, changes = {}) {
  history.replaceState({ scroll: scrollY }, "");
  history.pushState(null, "", addressOf(view, changes));
  show();
}

function change(changes) {
  history.replaceState(history.state, "", addressOf(state.view, changes));
  show();
}

function readAddress() {
  const [view, query] = location.hash.slice(1).split("?");
  state.view = view === "calls" ? "calls" : "overview";
  state.values = new URLSearchParams(query);
  for (const control of document.querySelectorAll("[data-holds]")) {
    const value = stated(control.dataset.holds) || (control.dataset.usual ?? "");
    if (control.value !== value) control.value = value;
  }
  byId("clear").disabled = !activeFilters().length && !stated("q");
  byId("more-filters").open ||= filters.slice(FIRST_FILTERS).some((filter) => stated(filter.name));
}

function controlFor({ name, title, options }, place) {
  let control = element("input", { type: "date", ariaLabel: title });
  let extra = null;
  if (options?.length > MOST_OPTIONS) {
    control = element("input", { placeholder: `${title}: all`, ariaLabel: title });
    control.setAttribute("list", `values-${place}`);
    extra = element("datalist", { id: `values-${place}` });
    control.onfocus = () => extra.firstChild ?? options.forEach(([value]) => extra.append(new Option(value)));
  } else if (options) {
    const choices = options.map(([value, text]) => new Option(`${title}: ${text}`, value));
    control = element("select", { ariaLabel: title }, new Option(`${title}: all`, ""), choices);
  }
  control.dataset.holds = name;
  return element("label", {}, !options && `${title} `, control, extra);
}

function addFilters() {
  const controls = filters.map(controlFor);
  const dates = data.calls.some((call) => call.date) ? dateFilters.map(controlFor) : [];
  byId("clear").before(...controls.slice(0, FIRST_FILTERS), ...dates);
  byId("other-filters").append(...controls.slice(FIRST_FILTERS));
  byId("more-filters").hidden = controls.length <= FIRST_FILTERS;
  byId("clear").onclick = () => change(Object.fromEntries(["q", ...activeFilters().map((f) => f.name)].map((name) => [name, ""])));
}
