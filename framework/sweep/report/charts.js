// Elements and charts. The results' text only ever becomes text nodes and attribute values.

const COLOURS = ["#2f6fde", "#e8830c", "#1f9d6b", "#d1406a", "#8a5cd6", "#13a5b8", "#a8862b",
                 "#7b8794", "#74ad2a", "#c65fc0"];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child !== undefined && child !== null && child !== false) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Gives each name a colour, in the order of first sight.
function palette() {
  const colours = new Map();
  return {
    of(name) {
      if (!colours.has(name)) colours.set(name, COLOURS[colours.size % COLOURS.length]);
      return colours.get(name);
    },
    legend: () => html("p", {class: "legend"}, [...colours].slice(0, 2 * COLOURS.length).map(
      ([name, colour]) => html("span", {}, html("i", {style: `background: ${colour}`}), name))),
  };
}

// From values to positions between `from` and `to`, with round ticks. It always takes in 1.
function scale(values, from, to) {
  let low = values.reduce((a, b) => Math.min(a, b), 1);
  let high = values.reduce((a, b) => Math.max(a, b), 1);
  const margin = Math.max((high - low) * 0.07, 0.005);
  low -= margin, high += margin;
  const power = 10 ** Math.floor(Math.log10((high - low) / 7));
  const step = [1, 2, 5, 10].map(n => n * power).find(n => (high - low) / n <= 8);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(n * step);
  return {
    ticks,
    label: tick => tick.toFixed(Math.max(0, -Math.floor(Math.log10(step)))),
    at: value => from + (Math.min(Math.max(value, low), high) - low) / (high - low) * (to - from),
  };
}

// Each point has x, y, an optional interval of y, a series, a title, an id and an onclick.
function scatter(points, xTitle, yTitle) {
  const box = {width: 860, height: 400, left: 64, right: 846, top: 10, bottom: 352};
  const x = scale(points.map(point => point.x), box.left, box.right);
  // A wild interval is cut off, rather than left to squash the points.
  const y = scale(points.flatMap(point => [point.y, ...(point.interval ?? []).map(
    end => Math.min(Math.max(end, point.y / 1.25), point.y * 1.25))]), box.bottom, box.top);
  const line = (x1, y1, x2, y2, more) => svg("line", {x1, y1, x2, y2, ...more});
  const text = (px, py, anchor, words, more) =>
    svg("text", {x: px, y: py, "text-anchor": anchor, ...more}, words);
  const colours = palette(), middle = (box.top + box.bottom) / 2;
  const chart = svg("svg", {viewBox: `0 0 ${box.width} ${box.height}`, role: "img",
                            "aria-label": `${yTitle} against ${xTitle}`},
    x.ticks.map(tick => [line(x.at(tick), box.top, x.at(tick), box.bottom, {class: "grid"}),
                         text(x.at(tick), box.bottom + 17, "middle", x.label(tick))]),
    y.ticks.map(tick => [line(box.left, y.at(tick), box.right, y.at(tick), {class: "grid"}),
                         text(box.left - 7, y.at(tick) + 4, "end", y.label(tick))]),
    line(x.at(1), box.top, x.at(1), box.bottom, {class: "unity"}),
    line(box.left, y.at(1), box.right, y.at(1), {class: "unity"}),
    text((box.left + box.right) / 2, box.height - 8, "middle", xTitle),
    text(12, middle, "middle", yTitle, {transform: `rotate(-90 12 ${middle})`}),
    points.map(point => point.interval && line(
      x.at(point.x), y.at(point.interval[0]), x.at(point.x), y.at(point.interval[1]),
      {class: "interval", stroke: colours.of(point.series), opacity: 0.5})),
    points.map(point => svg("circle", {
      cx: x.at(point.x), cy: y.at(point.y), r: points.length > 300 ? 3 : 5.5,
      fill: colours.of(point.series), "data-variant": point.id, onclick: point.onclick,
    }, svg("title", {}, point.title))));
  return [chart, colours.legend()];
}

// Each lane has a name, a total as text, and parts with a name, a length, a title and `pale`.
function lanes(list, colours) {
  const total = lane => lane.parts.reduce((sum, part) => sum + part.length, 0);
  const longest = list.reduce((most, lane) => Math.max(most, total(lane)), 1e-9);
  const grid = html("div", {class: "lanes"}, list.map(lane => [
    html("span", {title: lane.name}, lane.name),
    html("div", {class: "lane"}, lane.parts.map(part => html("div", {
      class: part.pale && "cached", title: part.title,
      style: `width: ${100 * part.length / longest}%; background: ${colours.of(part.name)}`,
    }))),
    html("span", {class: "number"}, lane.total),
  ]));
  return [colours.legend(), grid];
}
