// The period that the calls cover, each reason's calls over it, and which reasons are rising.
const DAY = 864e5;
const MOST_BARS = 24;
const FALSE_ALARMS = 0.01; // the chance that any reason in a view is called rising when none is
const STRAY = { spreads: 3, days: 14, share: 0.05 }; // A few dates so far from the middle half of them are mistakes.
for (const call of data.calls) call.day = Date.parse(call.date) / DAY;
const dateOf = (day) => new Date(day * DAY).toISOString().slice(0, 10);

function withoutStrays(days) {
  const [low, high] = [0.25, 0.75].map((share) => days[Math.round(share * (days.length - 1))]);
  const reach = Math.max(STRAY.spreads * (high - low), STRAY.days);
  const kept = days.filter((day) => day >= low - reach && day <= high + reach);
  return days.length - kept.length <= Math.max(2, STRAY.share * days.length) ? kept : days;
}

function periodOf(calls) {
  const days = withoutStrays(calls.map((call) => call.day).filter(Number.isFinite).sort((a, b) => a - b));
  const [first, last] = [days[0], days.at(-1)];
  const length = last - first + 1;
  if (!(length > 1)) return null;
  const step = length <= MOST_BARS ? 1 : 7 * Math.ceil(length / 7 / MOST_BARS);
  const recentFrom = last + 1 - Math.ceil(length / 4);
  const period = { first, last, length, step, recentFrom, leftOut: calls.length - days.length };
  return { ...period, ...split(calls, period) };
}

function split(calls, { first, last, recentFrom }) {
  const recent = calls.filter((call) => call.day >= recentFrom && call.day <= last).length;
  const earlier = calls.filter((call) => call.day >= first && call.day < recentFrom).length;
  return { recent, earlier, undated: calls.length - recent - earlier };
}

const logFactorials = [0];
function logChoose(n, k) {
  while (logFactorials.length <= n) logFactorials.push(logFactorials.at(-1) + Math.log(logFactorials.length));
  return logFactorials[n] - logFactorials[k] - logFactorials[n - k];
}

// Fisher's exact test: the chance of so many of a reason's calls among the recent ones, or more.
function chanceOf(hits, members, recent, all) {
  let chance = 0;
  for (let k = hits; k <= Math.min(members, recent); k++)
    chance += Math.exp(logChoose(members, k) + logChoose(all - members, recent - k) - logChoose(all, recent));
  return chance;
}

// Undated calls could be earlier ones, so a rise must stand whether they are counted as such or left out.
function riseOf(calls, period, comparisons) {
  const { recent, earlier, undated } = split(calls, period);
  const dated = period.recent + period.earlier;
  const chance = Math.max(
    chanceOf(recent, recent + earlier, period.recent, dated),
    chanceOf(recent, calls.length, period.recent, dated + period.undated));
  if (chance > FALSE_ALARMS / comparisons) return null;
  const [before, now] = [earlier / period.earlier, recent / period.recent];
  return { points: now - before, text: `${earlier + undated ? "rising" : "new"}: ${percent(before)} to ${percent(now)}` };
}

// Bars count back from the last day, and show calls a day, so that a part week is no collapse.
function sparkline(calls, { first, last, length, step }) {
  const bars = Array(Math.max(1, Math.floor(length / step))).fill(0);
  for (const { day } of calls) if (day >= first && day <= last) bars[Math.max(0, bars.length - 1 - Math.floor((last - day) / step))]++;
  const rates = bars.map((total, place) => total / (place ? step : length - step * (bars.length - 1)));
  const top = Math.max(...rates) || 1;
  const said = rates.map((rate) => rate.toFixed(1));
  return element("div", { className: "spark", role: "img", ariaLabel: `Calls a day over time: ${said.join(", ")}` },
    rates.map((rate, place) => element("i", { style: `height:${(100 * rate) / top}%`, title: `${said[place]} a day` })));
}

function trendNote(period, anyRising) {
  if (!period) return "These calls have too few dates for trends.";
  return [
    !anyRising && "Nothing is rising beyond what chance would explain.",
    `Trends run from ${dateOf(period.first)} to ${dateOf(period.last)}, and show calls a day.`,
    `A rise compares a reason's share of calls since ${dateOf(period.recentFrom)} with its share before.`,
    period.leftOut && `${count(period.leftOut)} call(s) with no date, or a stray one, are left out of trends.`,
  ].filter(Boolean).join(" ");
}
