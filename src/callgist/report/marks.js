// The user's marks: kept in this browser, and downloaded for `train --marks`.
const STORE = `callgist-marks-${data.key}`;
const marks = {
  byCall: {},

  load() {
    try {
      this.byCall = JSON.parse(localStorage.getItem(STORE)) ?? {};
    } catch {
      // `set` warns if storage is switched off.
    }
    this.showCount();
  },

  of(call) {
    return this.byCall[call.id + "\n" + call.source];
  },

  // A section that is absent is unknown, and an empty one is known to hold nothing.
  set(call, own) {
    this.load(); // The page may be open in another tab too.
    this.byCall[call.id + "\n" + call.source] = Object.keys(own).length ? own : undefined;
    try {
      localStorage.setItem(STORE, JSON.stringify(this.byCall));
    } catch {
      byId("notice").textContent = "This browser is not keeping marks. Download them before you close the page.";
    }
    this.showCount();
  },

  toggle(call, section, index) {
    const { [section]: before = [], ...others } = this.of(call) ?? {};
    const after = before.includes(index) ? before.filter((own) => own !== index) : [...before, index].sort((a, b) => a - b);
    this.set(call, after.length ? { ...others, [section]: after } : others);
  },

  accept(call) {
    const found = (section) => [...new Set(call.lines.filter((line) => line[0] === section).map((line) => line[1]))];
    this.set(call, { reason: found("reason"), outcome: found("outcome"), follow_up: found("follow_up"), ...this.of(call) });
  },

  showCount() {
    const marked = Object.values(this.byCall).filter(Boolean).length;
    Object.assign(byId("download"), { textContent: `Download marks (${count(marked)})`, disabled: !marked });
  },

  download() {
    const lines = listed.filter((call) => this.of(call))
      .map((call) => JSON.stringify({ id: call.id, source: call.source, marks: this.of(call) }) + "\n");
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    element("a", { href, download: "marks.jsonl" }).click();
  },
};
marks.load();
byId("download").onclick = () => marks.download();
