// The list of calls that pass the filters and the search.
const PAGE = 50;
const SNIPPET = 60; // characters on each side of a match
const list = { shown: PAGE, matches: [], foundFor: null };
// A call with no reason or no outcome may have one that was missed.
const leastSure = (call) => Math.min(call.sure[0] ?? 0.5, call.sure[1] ?? 0.75);

function findMatches() {
  const wanted = addressOf("calls", addressChanges(null));
  if (wanted === list.foundFor) return;
  list.matches = stated("q") ? searched(filtered(listed)) : filtered(listed);
  if (stated("order") !== "input") list.matches.sort((a, b) => leastSure(a) - leastSure(b));
  Object.assign(list, { shown: PAGE, foundFor: wanted });
}

function snippetOf(call) {
  const [match] = stated("q") ? matchesIn(textOf(call)) : [];
  if (!match) return null;
  const from = Math.max(0, match[0] - SNIPPET);
  const text = textOf(call).slice(from, match[1] + SNIPPET);
  return element("div", { className: "line" }, element("b", {}, "Match"),
    element("span", {}, "…", highlighted(text, [[match[0] - from, match[1] - from, "found"]]), "…"));
}

function listItem(call) {
  const sure = [["reason", call.sure[0]], ["outcome", call.sure[1]]].map(([name, value]) => value != null && `${name} ${sureText(value)}`);
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go("calls", addressChanges(call));
  };
  return element("li", {}, element("a", { href: addressOf("calls", addressChanges(call)), onclick, ariaCurrent: String(call === opened.call) },
    element("div", {},
      element("strong", {}, call.id), " ",
      element("span", { className: "quiet" }, [call.date, clock(call.duration), call.status, ...sure].filter(Boolean).join(" · ")),
      call.quotes.map(([name]) => element("span", { className: "tag flag" }, name)),
      hasMarks(marksOf(call)) && element("span", { className: "tag outcome" }, "marked")),
    !call.lines.length && element("div", { className: "quiet" }, "No reason found."),
    call.lines.map(([section, , text]) =>
      element("div", { className: `line ${section}` }, element("b", {}, titleOf(section)), element("span", {}, text))),
    snippetOf(call)));
}

function showList() {
  list.shown = Math.max(list.shown, Math.min(list.matches.indexOf(opened.call) + 1, 10 * PAGE));
  byId("count").textContent = `${count(list.matches.length)} of ${count(listed.length)} calls`;
  byId("more").hidden = list.matches.length <= list.shown;
  byId("list").replaceChildren(...list.matches.slice(0, list.shown).map(listItem));
}
