// The user's marks. Each call's are stored apart, under its content, so that they outlive the report and the tab.
// A section that is absent is unknown, and an empty one is known to hold nothing.
const STORE = "callgist-mark:";
const OLD_STORE = "callgist-marks-"; // Earlier reports kept one entry each, by id and source.
const MARKED_SECTIONS = ["reason", "outcome", "follow_up"];
const markable = listed.filter((call) => call.content);
const byContent = groupBy(markable, (call) => call.content);
const byCallId = groupBy(listed, (call) => call.id);
const stored = new Map(); // content → id → marks
const unsaved = new Map(); // what the browser would not store
const undoable = [];
const strayMarks = []; // of this report's earlier version, for calls that it cannot tell by their masked ids

const isTwin = (call) => byContent.get(call.content).some((other) => other.id !== call.id);
const hasMarks = (marks) => Boolean(marks) && Object.keys(marks).length > 0;

function remember(key, marks) {
  const [, content, id] = key.match(/^[^:]*:([^:]*):(.*)$/s);
  if (!stored.has(content)) stored.set(content, new Map());
  stored.get(content).set(id, marks);
}

function storedEntries(prefix) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => [key, JSON.parse(localStorage[key])]);
  } catch {
    return []; // Saving will warn that storage is switched off.
  }
}

function loadMarks() {
  stored.clear();
  for (const [key, marks] of [...storedEntries(STORE), ...unsaved]) remember(key, marks);
}

// A call that has been renamed is still known by its content, unless another has the same.
function entryOf(call) {
  const entries = stored.get(call.content);
  return entries?.get(call.id) ?? (entries && !isTwin(call) ? [...entries.values()].findLast(hasMarks) : undefined);
}

const marksOf = (call) => entryOf(call) ?? {};

function save(call, marks) {
  const key = `${STORE}${call.content}:${call.id}`;
  remember(key, marks);
  try {
    localStorage.setItem(key, JSON.stringify(marks));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, marks);
    tell("This browser is not keeping marks, perhaps because it is full. Download them before you close the page.");
  }
}

function setMarks(call, marks) {
  undoable.push([call, marksOf(call)]);
  save(call, marks);
}

function undo() {
  const [call, marks] = undoable.pop() ?? [];
  if (call) save(call, marks);
  return call;
}

function toggleMark(call, section, index) {
  const { [section]: before = [], ...others } = marksOf(call);
  const after = before.includes(index) ? before.filter((other) => other !== index) : [...before, index].sort((a, b) => a - b);
  setMarks(call, after.length ? { ...others, [section]: after } : others);
}

function accept(call) {
  const marks = { ...(call.status && { status: call.status }), ...(call.code && { category: call.code }), ...marksOf(call) };
  for (const section of MARKED_SECTIONS)
    if (!marks[section]?.length) marks[section] = distinct(call.lines.filter((line) => line[0] === section).map((line) => line[1]));
  setMarks(call, marks);
}

function callsNamed({ id, source, content, twin }) {
  if (content) return (byContent.get(content) ?? []).filter((call) => !twin || call.id === id);
  const ending = (path) => String(path).split(/[/\\]/).filter((part) => part !== ".").slice(-2).join("/");
  const sameFile = (call) => !source || ending(call.source).endsWith(ending(source)) || ending(source).endsWith(ending(call.source));
  const found = (byCallId.get(String(id)) ?? []).filter((call) => call.content && sameFile(call));
  return found.length === 1 ? found : [];
}

function carryOverOldMarks() {
  for (const [key, entries] of storedEntries(OLD_STORE)) {
    for (const [name, marks] of Object.entries(entries ?? {})) {
      const [id, source] = name.split("\n");
      const calls = callsNamed({ id, source });
      for (const call of calls) if (!entryOf(call)) save(call, marks);
      if (!calls.length && key === OLD_STORE + data.oldStore) strayMarks.push({ id, source, marks });
    }
  }
}

function markedEntries() {
  const entry = (call) => ({ id: call.id, source: call.source, content: call.content, ...(isTwin(call) && { twin: true }), marks: marksOf(call) });
  return [...strayMarks, ...markable.filter((call) => stored.has(call.content) && hasMarks(marksOf(call))).map(entry)];
}

function downloadMarks() {
  saveFile("marks.jsonl", markedEntries().map((entry) => `${JSON.stringify(entry)}\n`), "application/jsonl");
}

function checkedEntry(line, number) {
  try {
    const entry = JSON.parse(line);
    for (const section of MARKED_SECTIONS) entry.marks[section] &&= entry.marks[section].map((mark) => mark.index ?? mark);
    return { ...entry, marks: Object.fromEntries(Object.entries(entry.marks).filter(([, value]) => value != null)) };
  } catch {
    throw new Error(`Line ${number} of that file does not hold a call's marks. Nothing was loaded.`);
  }
}

function loadMarksFile(text) {
  const lines = text.split("\n").map((line, place) => [line.trim(), place + 1]).filter(([line]) => line);
  const entries = lines.map(([line, number]) => checkedEntry(line, number));
  const matched = entries.filter((entry) => callsNamed(entry).length);
  tell(`Loaded the marks of ${count(matched.length)} of the file's ${count(entries.length)} calls.`);
  for (const entry of matched) for (const call of callsNamed(entry)) setMarks(call, { ...marksOf(call), ...entry.marks });
}
