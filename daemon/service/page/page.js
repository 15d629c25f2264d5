import { chart, dial, track } from "./drawings.js";
import { ago, figure, html } from "./elements.js";

const POLL = 250; // ms
const UNREACHABLE = 2500; // ms
const PRIORITIES = { alarm: "▲ ALARM", warning: "● WARNING", caution: "■ CAUTION" };
const part = (id) => document.getElementById(id);

let snapshot = null;
let asked = -Infinity; // when the last answer was asked for, so its age is never understated
let lastLive = null;
let alertsShown = "";

// The wall clock, since the page's own may stand still while a tablet sleeps.
const age = () => Math.abs(Date.now() - asked);

async function poll() {
  const now = Date.now();
  try {
    const answer = await fetch("live.json", { signal: AbortSignal.timeout(UNREACHABLE) });
    [snapshot, asked] = [await answer.json(), now];
    draw();
  } catch {
    asked = Math.min(asked, Date.now() - UNREACHABLE);
  }
  showFreshness();
  setTimeout(poll, POLL);
}

function draw() {
  part("vessel").textContent = snapshot.vessel;
  part("rig").hidden = !snapshot.rig;
  part("sensors").replaceChildren(...snapshot.sensors.map(sensor));
  showAlerts();
  if (snapshot.time === null) return; // the last picture stays, greyed
  lastLive = asked;
  part("clock").textContent = snapshot.time > 1e9 ? `${new Date(1e3 * snapshot.time).toISOString().slice(11, 19)} UTC` : "";
  part("charts").replaceChildren(...snapshot.charts.map(chart));
  if (snapshot.charts.length) part("said").textContent = `as forecast ${figure(snapshot.charts[0].lead)} s before`;
  part("sea").hidden = !snapshot.shows_sea;
  part("sea").replaceChildren(...dial(snapshot.sea));
  part("track").hidden = !snapshot.track;
  if (snapshot.track) part("track").replaceChildren(...track(snapshot.track));
}

function showFreshness() {
  const unreachable = age() >= UNREACHABLE;
  const stale = unreachable || snapshot.time === null;
  const cause = unreachable ? "the daemon does not answer" : (snapshot.trouble ?? "the sensors are silent");
  const since = lastLive === null ? "" : ` for ${ago((Date.now() - lastLive) / 1e3)}`;
  const silent = stale ? null : snapshot.alerts.find(({ name, alert }) => name === "sensor_silent" && alert.active);
  const text = stale ? `NO LIVE DATA${since}: ${cause}` : (silent?.alert.message ?? "");
  document.body.classList.toggle("stale", stale);
  document.body.classList.toggle("unreachable", unreachable);
  part("banner").hidden = !text;
  if (part("banner").textContent !== text) part("banner").textContent = text;
  part("operations").replaceChildren(...(snapshot?.operations ?? []).map((operation) => call(operation, stale)));
}

function call({ name, duration, call, age: ageThen }, stale) {
  const valid = !stale && call && ageThen + age() / 1e3 < call.valid_for;
  const go = valid && call.go;
  const chance = valid && call.probability !== null ? `${Math.floor(100 * call.probability)} % likely to hold` : "chance unknown";
  const words = [html("h2", {}, `${name}, ${figure(duration)} s: ${chance}`), html("p", {}, valid ? call.reason : "no fresh data")];
  return html("div", { class: go ? "call go" : "call" }, html("strong", {}, go ? "✔ GO" : "✖ WAIT"), html("div", {}, words));
}

function sensor({ source, state, age, rate, channels }) {
  const words = state === "ok" ? `✔ ${source}` : `✖ ${source}: ${state.toUpperCase()} for ${ago(age)}`;
  const detail = `${rate && state === "ok" ? `${figure(rate)} Hz: ` : ""}${channels.join(", ")}`;
  return html("li", { class: state === "ok" ? "" : "lost" }, words, html("small", {}, detail));
}

// The list is made again only when it changes, or a button could vanish under a finger.
function showAlerts() {
  const rank = ({ alert }) => 3 * !alert.active + Object.keys(PRIORITIES).indexOf(alert.priority);
  const alerts = [...snapshot.alerts].sort((a, b) => rank(a) - rank(b));
  const shown = JSON.stringify(alerts.map(({ name, alert }) => [name, alert]));
  if (shown !== alertsShown) part("alerts").replaceChildren(...(alerts.length ? alerts.map(alertItem) : [html("li", {}, "None")]));
  alertsShown = shown;
  part("alerts").querySelectorAll("small").forEach((small, i) => (small.textContent = `${ago(alerts[i].age)} ago`));
}

function alertItem({ name, alert }) {
  const button = html("button", { type: "button" }, "Acknowledge");
  button.onclick = () => acknowledge(name);
  const style = [alert.priority, !alert.active && "ended", !alert.acknowledged && "unseen"].filter(Boolean).join(" ");
  return html(
    "li",
    { class: style, "data-alert": name },
    html("span", { class: "tag" }, PRIORITIES[alert.priority] + (alert.active ? "" : ", ENDED")),
    html("strong", {}, name),
    html("p", {}, alert.message),
    html("small", {}),
    alert.acknowledged ? html("span", {}, "✔ acknowledged") : button,
  );
}

async function acknowledge(name) {
  const headers = { "X-Keelwatch": "1", Authorization: `Bearer ${localStorage.token ?? ""}` };
  const answer = await fetch(`acknowledge/${encodeURIComponent(name)}`, { method: "POST", headers }).catch(() => null);
  part("refusal").textContent = answer?.ok ? "" : `Not acknowledged: ${answer ? await answer.text() : "no answer"}`;
  part("unlock").hidden = answer?.status !== 401;
  part("unlock").onsubmit = (event) => {
    event.preventDefault();
    localStorage.token = part("unlock").querySelector("input").value.trim();
    acknowledge(name);
  };
}

function usePalette(night) {
  document.documentElement.classList.toggle("night", night);
  part("palette").textContent = night ? "Day" : "Night";
  part("palette").onclick = () => usePalette((localStorage.palette = night ? "day" : "night") === "night");
}

usePalette(localStorage.palette ? localStorage.palette === "night" : matchMedia("(prefers-color-scheme: dark)").matches);
setInterval(showFreshness, 100);
document.addEventListener("visibilitychange", showFreshness);
poll();
