// The open call: its summary, its transcript, and the marks on it.
const ROLES = ["Caller", "Agent", "System"];
const ALMOST = 0.99; // Nothing that a model says is certain.
const opened = { call: null, selected: 0 };
const repeatsId = (call) => byCallId.get(call.id).length > 1;
const addressChanges = (call) => ({ call: call?.id, which: call && repeatsId(call) && (call.content ?? String(call.slot)) });
const statedCall = () => byCallId.get(stated("call"))?.find((call) => !stated("which") || stated("which") === addressChanges(call).which) ?? null;
const sureText = (sure) => sure != null && `${percent(Math.min(sure, ALMOST))} sure${sure < data.sure ? ": check this" : ""}`;
const utterancesOf = (call) => textOf(call).split("\n");

// Return [section, index, text, corrected] for each line, with the analyst's marks in place of what they correct.
function correctedLines(call) {
  const marks = call.content ? marksOf(call) : {};
  return data.sections.flatMap((section) => {
    const found = call.lines.filter((line) => line[0] === section);
    if (!marks[section]) return found;
    return marks[section].flatMap((index) => {
      const agreed = found.filter((line) => line[1] === index);
      return agreed.length ? agreed : [[section, index, utterancesOf(call)[index] ?? "", true]];
    });
  }).sort((a, b) => a[1] - b[1]);
}

function noteOf(call) {
  const { status = call.status, category = call.code } = marksOf(call);
  const lines = correctedLines(call).map(([section, , text]) => `${titleOf(section)}: ${text}`);
  return [[call.id, call.date].filter(Boolean).join(", "), ...lines, status && `Status: ${status}`, category && `Code: ${category}`]
    .filter(Boolean).join("\n");
}

function copyNote() {
  const note = noteOf(opened.call);
  Promise.resolve().then(() => navigator.clipboard.writeText(note)).then(
    () => tell("The note is copied."),
    () => prompt("This browser does not let the page copy. Copy the note from here:", note));
}

function showSummary(call) {
  const marks = marksOf(call);
  const sure = new Map([["reason", call.sure[0]], ["outcome", call.sure[1]]].filter(([section]) => !marks[section]));
  const line = (className, title, index, text, remark) => {
    const leads = call.content && index != null;
    const follow = () => leads && getSelection().isCollapsed && select(index);
    return element("div", { className: `line ${className}${leads ? " leads" : ""}`, onclick: follow },
      leads ? button(title, () => select(index)) : element("b", {}, title),
      element("span", {}, text, " ", element("small", { className: "quiet" }, remark)));
  };
  const lines = correctedLines(call).map(([section, index, text, corrected]) => {
    const remark = corrected ? "your mark" : sureText(sure.get(section));
    sure.delete(section);
    return line(section, titleOf(section), index, text, remark);
  });
  const quotes = call.quotes.map(([name, index, text]) => data.flags.includes(name)
    ? line("flag", titleOf(name), index, text)
    : line("flag", text ? "Failed" : "Missing", index, text ? `${name}: ${text}` : name));
  const absent = MARKED_SECTIONS.filter((section) => marks[section]?.length === 0)
    .map((section) => line(section, titleOf(section), null, "None.", "your mark"));
  byId("summary").replaceChildren(...lines, ...absent, ...quotes);
  byId("status").value = marks.status ?? call.status ?? "";
  byId("status-sure").textContent = marks.status ? "your mark" : sureText(call.sure[2]) || "";
  byId("code").value = marks.category ?? call.code ?? "";
}

function showMarks() {
  const marks = marksOf(opened.call);
  for (const tag of byId("transcript").querySelectorAll(".tag")) tag.remove();
  for (const section of MARKED_SECTIONS)
    for (const index of marks[section] ?? [])
      byId("transcript").children[index]?.lastChild.append(element("span", { className: `tag ${section}` }, titleOf(section)));
  showSummary(opened.call);
}

function showTranscript(call) {
  const rows = readBlock(`rows-${Math.floor(call.slot / data.chunk)}`)[call.slot % data.chunk];
  const [said, found] = [utterancesOf(call), matchesIn(textOf(call))];
  const transcript = element("ol", { id: "transcript" });
  let at = 0;
  rows.forEach(([role, speaker, start, chance, particular], index) => {
    const text = said[index];
    const chosen = call.lines.filter((line) => line[1] === index && text.includes(line[2]))
      .map(([section, , part]) => [text.indexOf(part), text.indexOf(part) + part.length, section]);
    const matches = found.filter(([from, to]) => from < at + text.length && to > at)
      .map(([from, to, name]) => [Math.max(from - at, 0), Math.min(to - at, text.length), name]);
    at += text.length + 1;
    transcript.append(element("li", { tabIndex: -1, onclick: () => getSelection().isCollapsed && select(index) },
      element("span", { className: "strip", title: `Reason ${chance}%, domain talk ${particular}%` },
        element("i", { className: "chance", style: `width:${chance}%` }),
        element("i", { className: "particular", style: `width:${particular}%` })),
      element("small", { title: speaker ?? "" }, `${ROLES[role]} ${clock(start)}`),
      element("span", {}, highlighted(text, [...chosen, ...matches]))));
  });
  byId("transcript").replaceWith(transcript);
}

function showCall(call) {
  const facts = Object.entries(call.facts).map(([name, value]) => `${name}: ${value}`);
  byId("call-id").textContent = call.id;
  byId("call-facts").textContent = [labels.get(call.group), call.date, clock(call.duration), ...facts].filter(Boolean).join(" · ");
  byId("call").classList.toggle("summary-only", !call.content);
  showTranscript(call);
  showMarks();
  const rows = [...byId("transcript").children];
  const match = rows.findIndex((row) => row.querySelector(".found"));
  select(match >= 0 ? match : call.lines.find((line) => line[0] === "reason")?.[1] ?? 0, document.activeElement !== byId("search"));
}

function select(index, takesFocus = true) {
  const transcript = byId("transcript");
  transcript.querySelector(".selected")?.classList.remove("selected");
  opened.selected = Math.max(0, Math.min(index, transcript.children.length - 1));
  const row = transcript.children[opened.selected];
  if (!row) return;
  row.classList.add("selected");
  if (takesFocus) row.focus({ preventScroll: true });
  const [place, frame] = [row.querySelector(".found") ?? row, transcript].map((node) => node.getBoundingClientRect());
  if (place.top < frame.top || place.bottom > frame.bottom) transcript.scrollTop += place.top - frame.top - frame.height / 3;
}
