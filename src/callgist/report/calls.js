// The searchable list, the open call, the keys and the routing between views.
const PAGE = 50;
const ROLES = ["Caller", "Agent", "System"];
const view = { shown: PAGE, matches: [], call: null, selected: 0 };

function findMatches() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  view.matches = filtered(listed).filter((call) => {
    call.text ??= [call.id, ...call.lines.map((line) => line[2]), ...Object.values(call.facts)].join(" ").toLowerCase();
    return words.every((word) => call.text.includes(word));
  });
  if (byId("order").value === "doubt") view.matches.sort((a, b) => (a.confidence ?? 0.5) - (b.confidence ?? 0.5));
  view.shown = PAGE;
}

const describe = (call) =>
  [call.date, clock(call.duration), call.confidence != null && `${percent(call.confidence)} sure`].filter(Boolean).join(" · ");

function showList() {
  byId("count").textContent = `${count(view.matches.length)} of ${count(listed.length)} calls`;
  byId("more").hidden = view.matches.length <= view.shown;
  byId("list").replaceChildren(...view.matches.slice(0, view.shown).map((call) =>
    element("li", {}, element("a", { href: `#calls/${call.slot}`, ariaCurrent: String(call === view.call) },
      element("div", {},
        element("strong", {}, call.id), " ",
        element("span", { className: "quiet" }, describe(call)),
        marks.of(call) && element("span", { className: "tag outcome" }, "marked")),
      !call.lines.length && element("div", { className: "quiet" }, "No reason found."),
      call.lines.map(([section, , text]) =>
        element("div", { className: `line ${section}` }, element("b", {}, TITLES[section]), element("span", {}, text)))))));
}

function showCall(call) {
  const rows = JSON.parse(byId(`chunk-${Math.floor(call.slot / data.chunk)}`).textContent)[call.slot % data.chunk];
  const facts = Object.entries(call.facts).map(([key, value]) => `${key}: ${value}`);
  byId("call-id").textContent = call.id;
  byId("call-facts").textContent = [labels.get(call.group), describe(call), ...facts].filter(Boolean).join(" · ");
  const transcript = element("ol", { id: "transcript" }, rows.map(([role, speaker, start, chance, particular, pieces], index) =>
    element("li", { tabIndex: -1, onclick: () => select(index) },
      element("span", { className: "strip", title: `Reason ${chance}%, domain talk ${particular}%` },
        element("i", { className: "chance", style: `width:${chance}%` }),
        element("i", { className: "particular", style: `width:${particular}%` })),
      element("small", { title: speaker ?? "" }, `${ROLES[role]} ${clock(start)}`),
      element("span", {}, pieces.map((piece) =>
        Array.isArray(piece) ? element("mark", { className: piece[0], title: TITLES[piece[0]] }, piece[1]) : piece)))));
  byId("transcript").replaceWith(transcript);
  showMarks();
  select(call.lines.find((line) => line[0] === "reason")?.[1] ?? 0);
}

function showMarks() {
  const own = marks.of(view.call) ?? {};
  for (const tag of byId("transcript").querySelectorAll(".tag")) tag.remove();
  for (const [section, indexes] of Object.entries(own))
    for (const index of indexes)
      byId("transcript").children[index]?.lastChild.append(element("span", { className: `tag ${section}` }, TITLES[section]));
  const said = Object.entries(own).map(([section, indexes]) => `${indexes.length || "no"} ${TITLES[section].toLowerCase()}`);
  byId("marked").textContent = said.length ? `· Marked: ${said.join(", ")}` : "";
}

function select(index) {
  const rows = byId("transcript").children;
  rows[view.selected]?.classList.remove("selected");
  view.selected = Math.max(0, Math.min(index, rows.length - 1));
  rows[view.selected]?.classList.add("selected");
  rows[view.selected]?.focus();
}

function step(by) {
  const next = view.matches[view.matches.indexOf(view.call) + by];
  if (!next) return;
  history.pushState(null, "", `#calls/${next.slot}`);
  openCall(next); // At once, so that the next key press marks the right call.
}

function openCall(call) {
  view.call = call;
  view.shown = Math.max(view.shown, Math.min(view.matches.indexOf(call) + 1, 10 * PAGE));
  byId("call").hidden = !call;
  byId("calls").classList.toggle("open", Boolean(call));
  showList();
  if (call) showCall(call);
}

const marking = (change) => () => { change(view.call); showMarks(); showList(); };
const toggling = (section) =>
  marking((call) => byId("transcript").children.length && marks.toggle(call, section, view.selected));
const KEYS = {
  r: toggling("reason"),
  o: toggling("outcome"),
  f: toggling("follow_up"),
  x: marking((call) => marks.set(call, { ...marks.of(call), reason: [] })),
  a: marking((call) => marks.accept(call)),
  u: marking((call) => marks.set(call, {})),
  n: () => step(1),
  p: () => step(-1),
  arrowdown: () => select(view.selected + 1),
  arrowup: () => select(view.selected - 1),
  j: () => select(view.selected + 1),
  k: () => select(view.selected - 1),
  escape() {
    const { slot } = view.call;
    history.pushState(null, "", "#calls");
    openCall(null);
    byId("list").querySelector(`[href="#calls/${slot}"]`)?.focus();
  },
};

function route() {
  const [name, slot] = location.hash.slice(1).split("/");
  const current = name === "calls" ? "calls" : "overview";
  const arriving = byId(current).hidden;
  for (const own of ["overview", "calls"]) {
    byId(own).hidden = own !== current;
    byId(`tab-${own}`).ariaCurrent = own === current ? "page" : "false";
  }
  if (current === "overview") {
    view.call = null;
    showOverview();
    return;
  }
  if (arriving) findMatches();
  openCall(listed[slot] ?? null);
}

function refilter() {
  findMatches();
  if (byId("calls").hidden) showOverview();
  else showList();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const search = event.key === "/" && !byId("calls").hidden;
  const action = search ? () => byId("search").focus() : view.call && KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});
for (const button of byId("keys").children) button.onclick = KEYS[button.dataset.key];
for (const id of ["search", "order", "filters"]) byId(id).oninput = refilter;
byId("close").onclick = KEYS.escape;
byId("more").onclick = () => { view.shown += PAGE; showList(); };
addEventListener("hashchange", route);
route();
