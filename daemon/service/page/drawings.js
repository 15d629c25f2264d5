import { figure, html, label, line, path, svg } from "./elements.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [480, 150, 50, 8, 130];
const LIMIT_SHOWN_WITHIN = 4; // times the motion's range; a further limit would flatten it
const scales = new Map();

export function chart(data) {
  const ahead = (values) => values.map((value, i) => [(i + 1) * data.step, value]);
  const joined = (values) => [...data.past.slice(-1), ...ahead(values)];
  const band = data.band ?? { mean: [], lower: [], upper: [] };
  const [low, high] = scale(data, [...data.past.map(([, value]) => value), ...band.lower, ...band.upper, data.value]);
  const x = (time) => LEFT + ((time - data.span[0]) / (data.span[1] - data.span[0])) * (WIDTH - LEFT - 4);
  const y = (value) => BOTTOM - Math.min(Math.max((value - low) / (high - low), 0), 1) * (BOTTOM - TOP);
  const placed = (points) => line(points.map(([time, value]) => [x(time), y(value)]));
  const broken = (points) => runs(points, data).map(placed).join("");
  const level = (value) => `M${LEFT} ${y(value)}H${WIDTH - 4}`;
  const limits = data.limits.flatMap((above) => [above, -above]);
  const ticks = [low, (low + high) / 2, high];
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${data.channel}, past and forecast` },
    ticks.flatMap((value) => [path("rule", level(value)), label(LEFT - 5, y(value) + 4, "end", figure(value))]),
    path("now", `M${x(0)} ${TOP}V${BOTTOM}`),
    label(LEFT, HEIGHT - 3, "start", `${figure(data.span[0])} s`),
    label(x(0), HEIGHT - 3, "middle", "now"),
    label(WIDTH - 4, HEIGHT - 3, "end", `+${figure(data.span[1])} s`),
    data.band && path("band", `${placed([...joined(band.upper), ...joined(band.lower).reverse()])}Z`),
    limits.filter((value) => low < value && value < high).map((value) => path("limit", level(value))),
    path("past", broken(data.past)),
    path("said", broken(data.said)),
    data.band ? path("mean", placed(joined(band.mean))) : label(x(data.span[1] / 2), 74, "middle", "NO FORECAST"),
  );
  const notes = data.limits.length ? [`limit ${data.limits.map((above) => `±${figure(above)}`).join(", ")}`] : [];
  if (data.band && !data.proven) notes.unshift("UNPROVEN");
  else if (data.useful !== null) notes.push(`useful to ${figure(data.useful)} s`);
  const value = `${figure(+data.value.toFixed(2))}${/\d$/.test(figure(data.value)) ? " " : ""}${data.unit}`;
  const title = html("h2", {}, data.channel, html("span", {}, value), html("small", {}, notes.join(" · ")));
  return html("div", { class: "card chart", "data-channel": data.channel }, title, picture);
}

// Round ends that stay put until the motion outgrows them or has shrunk well inside.
function scale(data, values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const nearLimits = data.limits.filter((above) => above < LIMIT_SHOWN_WITHIN * (most - least));
  const about = least < most / 3 && most > least / 3 ? 0 : +((least + most) / 2).toPrecision(2);
  const reach = Math.max(most - about, about - least, ...(about ? [] : nearLimits.map((above) => 1.05 * above)), 1e-3);
  const [low, high] = scales.get(data.channel) ?? [0, 0];
  if (about - reach < low || about + reach > high || high - low > 4.5 * reach) {
    const unit = 10 ** Math.floor(Math.log10(reach));
    const half = unit * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((round) => round * unit >= reach);
    scales.set(data.channel, [about - half, about + half]);
  }
  return scales.get(data.channel);
}

// A gap stays a gap, and an angle does not cross the chart when it wraps.
function runs(points, data) {
  const found = [];
  points.forEach(([time, value], i) => {
    const [before, was] = points[i - 1] ?? [-Infinity];
    if (time - before > Math.max(data.span[1] / 8, 1.6 * (data.step ?? 1)) || (data.wraps && Math.abs(value - was) > 180)) found.push([]);
    found.at(-1).push([time, value]);
  });
  return found;
}

const bearing = (degrees) => `${String(Math.round(degrees) % 360).padStart(3, "0")}°`;
const polar = (degrees, radius) => [radius * Math.sin((degrees * Math.PI) / 180), -radius * Math.cos((degrees * Math.PI) / 180)];
const HULL = "M0 -42Q15 -22 13 6V38H-13V6Q-15 -22 0 -42Z";

export function dial(sea) {
  const direction = sea?.direction ?? null;
  const marks = Array.from({ length: 12 }, (_, i) => line([polar(30 * i, 86), polar(30 * i, 92)]));
  const parts = [svg("circle", { class: "now", r: 92 }), path("now", marks.join("")), path("hull", HULL)];
  parts.push(label(0, -98, "middle", "bow"), label(-96, 4, "end", "port"), label(96, 4, "start", "stbd"));
  const words = [];
  if (direction !== null) {
    const arc = Array.from({ length: 25 }, (_, i) => direction + (sea.direction_error * (i - 12)) / 12);
    parts.push(path("band", `${line([...arc.map((a) => polar(a, 92)), ...arc.reverse().map((a) => polar(a, 48))])}Z`));
    parts.push(svg("path", { class: "arrow", transform: `rotate(${direction})`, d: "M0 -50l-12 -20h8v-22h8v22h8Z" }));
    const side = direction < 180 ? "starboard" : "port";
    words.push(html("strong", {}, `From ${bearing(direction)} ± ${Math.round(sea.direction_error)}° off the bow`));
    words.push(`${sea.sector} sea, ${side}${sea.direction_true === null ? "" : `; ${bearing(sea.direction_true)} true`}`);
  } else words.push(html("strong", {}, "Direction unknown"));
  const sizes = [sea?.hs && `Hs ${sea.hs.toFixed(1)} m`, sea?.tp && `Tp ${sea.tp.toFixed(1)} s`].filter(Boolean);
  words.push(sizes.join(", "), sea?.reason && html("small", {}, sea.reason));
  const picture = svg("svg", { viewBox: "-130 -112 260 208", role: "img", "aria-label": "Where the waves come from" }, parts);
  return [html("h2", {}, "Waves"), picture, ...words.filter(Boolean).map((part) => html("p", {}, part))];
}

export function track({ ahead, starboard, turn, step }) {
  const reach = Math.max(...[ahead, starboard].flatMap((band) => [...band.lower, ...band.upper].map(Math.abs)), 10);
  const place = (right, forward) => [(right * 105) / reach, 60 - (forward * 105) / reach];
  const side = (edge) => [place(0, 0), ...starboard[edge].map((right, i) => place(right, ahead.mean[i]))];
  const last = (band) => `${Math.round(band.mean.at(-1))} ± ${Math.round(band.upper.at(-1) - band.mean.at(-1))}`;
  const picture = svg(
    "svg",
    { viewBox: "-115 -55 230 140", role: "img", "aria-label": "The track ahead" },
    path("band", `${line([...side("upper"), ...side("lower").reverse()])}Z`),
    svg("path", { class: "hull", d: HULL, transform: "translate(0 66) scale(.3)" }),
    path("mean", line(side("mean"))),
  );
  const words = `${last(ahead)} m ahead, ${last(starboard)} m to starboard, turned ${last(turn)}°`;
  return [html("h2", {}, `Track, in ${Math.round(step * ahead.mean.length)} s`), picture, html("p", {}, words)];
}
