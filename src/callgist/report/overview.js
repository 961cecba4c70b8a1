// The ranked reasons, with their trends, handling times and outcomes.
const DAY = 864e5;
const MOST_BARS = 24;
for (const call of data.calls) call.day = Date.parse(call.date) / DAY;

function median(calls) {
  const times = calls.map((call) => call.duration).filter((time) => time != null).sort((a, b) => a - b);
  return times.length ? clock((times[times.length >> 1] + times[(times.length - 1) >> 1]) / 2) : "–";
}

const resolvedShare = (calls) => percent(calls.filter((call) => call.resolved).length / calls.length);

function periodOf(calls) {
  const days = calls.map((call) => call.day).filter(Number.isFinite).sort((a, b) => a - b);
  const [first, length] = [days[0], days.at(-1) - days[0] + 1];
  if (!(length > 1)) return null;
  const step = length <= MOST_BARS ? 1 : 7 * Math.ceil(length / 7 / MOST_BARS);
  const recentFrom = first + length - Math.ceil(length / 4);
  const recent = days.filter((day) => day >= recentFrom).length;
  return { first, length, step, bars: Math.ceil(length / step), recentFrom, recent, earlier: days.length - recent };
}

// A reason is rising when its share of recent calls is higher than chance would explain.
function change(calls, period) {
  const recent = calls.filter((call) => call.day >= period.recentFrom).length;
  const earlier = calls.filter((call) => call.day < period.recentFrom).length;
  const share = (recent + earlier) / (period.recent + period.earlier);
  const error = Math.sqrt(share * (1 - share) * (1 / period.recent + 1 / period.earlier));
  if (recent < 3 || !((recent / period.recent - earlier / period.earlier) / error > 2.3)) return null;
  return earlier ? "rising" : "new";
}

function sparkline(calls, period) {
  const bars = Array(period.bars).fill(0);
  for (const { day } of calls) if (Number.isFinite(day)) bars[Math.floor((day - period.first) / period.step)]++;
  const top = Math.max(...bars, 1);
  return element("div", { className: "spark", role: "img", ariaLabel: `Calls over time: ${bars.join(", ")}` },
    bars.map((height) => element("i", { style: `height:${(100 * height) / top}%`, title: height })));
}

function showOverview() {
  const calls = filtered(data.calls);
  const period = periodOf(calls);
  const groups = [...Map.groupBy(calls, (call) => call.group)].sort((a, b) => b[1].length - a[1].length);
  const totals = [
    ["Calls", count(calls.length)],
    ["Reasons", groups.filter(([group]) => group !== NONE).length],
    ["Median time", median(calls)],
    ["Outcome found", resolvedShare(calls)],
  ];
  byId("totals").replaceChildren(
    ...totals.map(([title, value]) => element("div", {}, element("dt", {}, title), element("dd", {}, value))));
  byId("overview").classList.toggle("undated", !period);
  byId("reasons").replaceChildren(...groups.map(([group, own]) => {
    const moved = period && change(own, period);
    const open = () => { filters[0].select.value = group; location.hash = "calls"; };
    return element("tr", {},
      element("td", {},
        element("button", { type: "button", onclick: open }, labels.get(group)),
        moved && element("span", { className: "tag" }, moved),
        element("div", { className: "bar", style: `width:${(100 * own.length) / groups[0][1].length}%` })),
      element("td", { className: "number" }, count(own.length)),
      element("td", { className: "number" }, percent(own.length / calls.length)),
      element("td", { className: "trend" }, period && sparkline(own, period)),
      element("td", { className: "number wide" }, median(own)),
      element("td", { className: "number wide" }, resolvedShare(own)));
  }));
  const date = (day) => new Date(day * DAY).toISOString().slice(0, 10);
  byId("trend-note").textContent = period
    ? `Trends run from ${date(period.first)} to ${date(period.first + period.length - 1)}, a bar for every ` +
      `${period.step === 1 ? "day" : `${period.step} days`}. New and rising compare calls since ${date(period.recentFrom)} with those before.`
    : "";
}
