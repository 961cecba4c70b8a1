// Search over what was said. A word finds its other forms, and words in quotes must stand together.
const ENDING = /(?<=\p{L}{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$/u;
const FORMS = "(?:\\w?(?:ing|ed|ings)|e?s|e|y|ie[sd]|['’]s)?\\b";
const texts = [];

// A call's words, with a line for each utterance. With no transcript, they are its summary's.
function textOf(call) {
  const chunk = Math.floor(call.slot / data.chunk);
  texts[chunk] ??= readBlock(`texts-${chunk}`);
  return texts[chunk][call.slot % data.chunk] || call.lines.map((line) => line[2]).join("\n");
}

function readTextsWhenIdle(slot = 0) {
  if (slot >= listed.length) return;
  setTimeout(() => readTextsWhenIdle(slot + 5 * data.chunk));
  for (let next = slot; next < Math.min(slot + 5 * data.chunk, listed.length); next += data.chunk) textOf(listed[next]);
}

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['’‘]/g, "['’‘]?");
const opening = (text) => (/^\w/.test(text) ? "\\b" : "");

function patternOf(term, quoted) {
  if (quoted) return opening(term) + term.split(/[\s,.?!]+/).filter(Boolean).map(literal).join("[\\s,.?!]+");
  const word = term.replace(/(?<=.)[,.?!]+$/, "");
  const stem = /^[a-z]+$/.test(word) ? word.replace(ENDING, "") : word;
  const undoubled = /(.)\1(?:ed|ing)$/.test(word) ? `${stem}?` : stem;
  // A word may be only begun, since results show as it is typed.
  return opening(word) + (stem === word ? `${literal(word)}\\w*` : `(?:${word}\\w*|${undoubled}${FORMS})`);
}

function searchTerms() {
  const found = stated("q").toLowerCase().matchAll(/["“”„]([^"“”„]+)["“”„]?|([^\s"“”„]+)/g);
  return [...found].map(([, phrase, word]) => patternOf((phrase ?? word).trim(), Boolean(phrase))).filter(Boolean);
}

function searched(calls) {
  const patterns = searchTerms().map((term) => new RegExp(term, "i"));
  const id = stated("q").trim().toLowerCase();
  return calls.filter((call) => patterns.every((pattern) => pattern.test(textOf(call))) || call.id.toLowerCase().includes(id) && /\d/.test(id) || call.id.toLowerCase() === id);
}

function matchesIn(text) {
  const terms = searchTerms();
  return terms.length ? [...text.matchAll(new RegExp(terms.join("|"), "gi"))].map((found) => [found.index, found.index + found[0].length, "found"]) : [];
}

// Return text as nodes, with each [start, end, class] marked. Marks may overlap.
function highlighted(text, spans) {
  const cuts = distinct([0, text.length, ...spans.flatMap(([start, end]) => [start, end])]).sort((a, b) => a - b);
  return cuts.slice(1).map((end, place) => {
    const className = spans.filter((span) => span[0] < end && cuts[place] < span[1]).map((span) => span[2]).join(" ");
    return className ? element("mark", { className }, text.slice(cuts[place], end)) : text.slice(cuts[place], end);
  });
}
