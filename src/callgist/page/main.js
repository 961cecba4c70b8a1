// Shows what the address says, and ties the keys and controls to what they do.
function show() {
  readAddress();
  for (const view of ["overview", "calls"]) {
    byId(view).hidden = view !== state.view;
    byId(`tab-${view}`).ariaCurrent = view === state.view ? "page" : "false";
    byId(`tab-${view}`).href = addressOf(view, addressChanges(null));
  }
  opened.call = state.view === "calls" ? statedCall() : null;
  byId("call").hidden = !opened.call;
  document.body.classList.toggle("open", Boolean(opened.call));
  if (state.view === "overview") {
    showOverview();
    return;
  }
  findMatches();
  showList();
  if (opened.call) showCall(opened.call);
}

function afterMarking() {
  const marked = markedEntries().length;
  Object.assign(byId("download"), { textContent: `Download marks (${count(marked)})`, disabled: !marked });
  byId("undo").disabled = !undoable.length;
  if (opened.call) showMarks();
  if (state.view === "calls") showList();
}

const marking = (mark) => () => {
  if (!opened.call.content) return;
  mark(opened.call);
  afterMarking();
};
const toggling = (section) => marking((call) => byId("transcript").children.length && toggleMark(call, section, opened.selected));
const correcting = (changes) => marking((call) => setMarks(call, JSON.parse(JSON.stringify({ ...marksOf(call), ...changes }))));

function step(by) {
  const next = list.matches[list.matches.indexOf(opened.call) + by];
  if (next) go("calls", addressChanges(next));
}

const KEYS = {
  r: toggling("reason"),
  o: toggling("outcome"),
  f: toggling("follow_up"),
  x: correcting({ reason: [] }),
  v: correcting({ outcome: [] }),
  g: correcting({ follow_up: [] }),
  a: marking(accept),
  u: marking((call) => setMarks(call, {})),
  z() {
    const call = undo();
    if (call && call !== opened.call) go("calls", addressChanges(call));
    afterMarking();
  },
  c: copyNote,
  n: () => step(1),
  p: () => step(-1),
  arrowdown: () => select(opened.selected + 1),
  arrowup: () => select(opened.selected - 1),
  j: () => select(opened.selected + 1),
  k: () => select(opened.selected - 1),
  escape() {
    const place = list.matches.indexOf(opened.call);
    go("calls", addressChanges(null));
    byId("list").children[place]?.firstChild.focus();
  },
};

function onKey(event) {
  const key = event.key.toLowerCase();
  const modified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  if (modified || event.target.matches("input, select")) return;
  const action = key === "/" && state.view === "calls" ? () => byId("search").focus() : opened.call && fieldOf(KEYS, key);
  if (!action) return;
  event.preventDefault();
  action();
}

async function onMarksFile({ target }) {
  try {
    loadMarksFile(await target.files[0].text());
  } catch (error) {
    tell(error.message);
  }
  target.value = "";
  afterMarking();
}

function returnToPlace() {
  show();
  scrollTo(0, history.state?.scroll ?? 0);
}

function addControls() {
  for (const control of document.querySelectorAll("[data-holds]")) control.oninput = () => change({ [control.dataset.holds]: control.value });
  for (const control of document.querySelectorAll("[data-key]")) control.onclick = KEYS[control.dataset.key];
  for (const view of ["overview", "calls"]) {
    byId(`tab-${view}`).onclick = (event) => {
      event.preventDefault();
      go(view, addressChanges(null));
    };
  }
  byId("status").append(...data.statuses.map((name) => new Option(name)));
  byId("code-names").append(...codeNames.map((name) => new Option(name)));
  byId("status").onchange = ({ target }) => correcting({ status: target.value || undefined })();
  byId("code").onchange = ({ target }) => correcting({ category: target.value.trim() || undefined })();
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("download").onclick = downloadMarks;
  byId("load").onclick = () => byId("marks-file").click();
  byId("marks-file").onchange = onMarksFile;
  byId("more").onclick = () => {
    list.shown += PAGE;
    showList();
  };
}

byId("notice").textContent = [
  listed.length < data.calls.length &&
    `The overview counts all ${count(data.calls.length)} calls. A sample of ${count(listed.length)} can be searched and opened.`,
  markable.length < listed.length && "Calls that were given as summaries have no transcripts here, so they cannot be marked, and search reads only their summaries.",
  data.masked ? "Personal data is masked, and masking can miss things: share this page with care." : "Personal data in this report is not masked.",
].filter(Boolean).join(" ");
history.scrollRestoration = "manual";
addEventListener("keydown", onKey);
addEventListener("popstate", returnToPlace);
addEventListener("storage", () => {
  loadMarks();
  afterMarking();
});
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
addFilters();
addFieldChoice();
addControls();
loadMarks();
carryOverOldMarks();
returnToPlace();
afterMarking();
readTextsWhenIdle();
