// The map of verdicts and the correlation matrix: one canvas each, however many cells.

const NAME_PIXELS = 13; // the room that one name needs along an axis
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

// One pixel to a cell: filling 250,000 rectangles one by one would stall the page.
function cellPixels(rows, columns, colour) {
  const image = new ImageData(columns, rows);
  image.data.fill(255);
  for (let cell = 0; cell < rows * columns; cell++) {
    const parts = colour(Math.floor(cell / columns), cell % columns);
    for (let part = 0; part < 3; part++) image.data[4 * cell + part] = parts[part];
  }
  const canvas = html("canvas", { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// Lets the arrow keys walk over the cells, and Enter open one.
function withKeys(canvas, { rows, columns, describe, open }) {
  const cursor = html("i", { class: "cursor", style: `width:${100 / columns}%;height:${100 / rows}%` });
  const status = html("p", { class: "cell-status", role: "status" });
  let cell = [rows > 1 ? 1 : 0, 0];
  const show = () => {
    Object.assign(cursor.style, { top: `${(100 * cell[0]) / rows}%`, left: `${(100 * cell[1]) / columns}%` });
    status.textContent = describe(...cell);
  };
  canvas.addEventListener("focus", show);
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter") open(...cell);
    if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    const moved = (way) => cell[way] + ARROWS[event.key][way] * (event.shiftKey ? 10 : 1);
    cell = [rows, columns].map((size, way) => Math.min(Math.max(moved(way), 0), size - 1));
    show();
    cursor.scrollIntoView({ block: "nearest" });
  });
  return html("div", { class: "cells" }, canvas, cursor, status);
}

// Names along one axis: every one, or every few where they would not fit.
function axisNames(texts, way, most) {
  const step = Math.ceil(texts.length / most);
  const track = way === "down" ? "row" : "column";
  const name = (text, at) =>
    at % step === 0 && at + step <= texts.length && html("span", { title: text, style: `grid-${track}:${at + 1}/span ${step}` }, text);
  const style = `grid-template-${track}s:repeat(${texts.length},minmax(0,1fr))`;
  return html("div", { class: `names ${way}${step > 1 ? " sparse" : ""}`, style }, texts.map(name));
}

function cellGrid({ room, rowNames, columnNames, colour, describe, open, square, title, axis }) {
  const [rows, columns] = [rowNames.length, columnNames.length];
  const width = Math.max(Math.floor(1600 / columns), 1);
  const height = square ? width : Math.max(Math.min(40, Math.floor(16000 / rows)), 1);
  const gap = width >= 16 ? Math.ceil(width / 24) : 0;
  const rowGap = square ? gap : Math.floor(height / 13);
  const canvas = html("canvas", { width: width * columns, height: height * rows, tabindex: 0, role: "application", "aria-label": `${title}. Arrow keys move, and Enter opens.` });
  const context = canvas.getContext("2d");
  context.imageSmoothingEnabled = false;
  context.drawImage(cellPixels(rows, columns, colour), 0, 0, canvas.width, canvas.height);
  for (let column = 1; column <= columns; column++) context.clearRect(column * width - gap, 0, gap, canvas.height);
  for (let row = 1; row <= rows; row++) context.clearRect(0, row * height - rowGap, canvas.width, rowGap);
  if (!square) canvas.style.height = `${1.25 * rows}rem`;
  if (gap) canvas.style.imageRendering = "auto";

  const cellUnder = (event) => {
    const box = canvas.getBoundingClientRect();
    const within = (share, size) => Math.min(Math.max(Math.floor(share * size), 0), size - 1);
    return [
      within((event.clientY - box.top) / box.height, rows),
      within((event.clientX - box.left) / box.width, columns),
    ];
  };
  withTip(canvas, (event) => describe(...cellUnder(event)));
  canvas.addEventListener("click", (event) => open(...cellUnder(event)));

  const widest = square ? Math.min(44, 10 + 2.5 * columns) : 18 + 3 * columns;
  const most = Math.max(Math.floor((0.68 * Math.min(room, 16 * widest)) / NAME_PIXELS), 1);
  return html(
    "div",
    { class: "grid", style: `max-width:${widest}rem` },
    axisNames(rowNames, "down", square ? most : rows),
    withKeys(canvas, { rows, columns, describe, open }),
    axisNames(columnNames, "across", most),
    html("small", {}, axis),
  );
}

const questionIds = (places) => places.map((place) => survey.questions[place].id);
const howToOpen = (what) => `Choose a cell to see ${what}: click it, or use the arrow keys (with Shift, ten at a time) and Enter.`;

function drawVerdictMap(figure) {
  if (!simulator || simulator.groups === 1) {
    figure.replaceChildren(html("p", { class: "absent" }, `This simulator's verdicts by group are ${LEFT_OUT}`));
    return;
  }
  const { order } = simulator;
  const state = (group, column) => survey.states[simulator.state[cellAt(group, order[column])]];
  const palette = survey.states.map(({ colour }) => rgb(colour));
  const present = new Set(simulator.state);
  figure.replaceChildren(
    html(
      "div",
      { class: "legend" },
      survey.states.map(({ name, label }, index) => present.has(index) && html("span", {}, swatch(name), label)),
    ),
    cellGrid({
      title: "Verdicts by group and question",
      axis: "Questions, the furthest for everyone first",
      room: figure.clientWidth,
      rowNames: survey.groups,
      columnNames: questionIds(order),
      colour: (group, column) => palette[simulator.state[cellAt(group, order[column])]],
      describe: (group, column) => {
        const distance = simulator.tvd[cellAt(group, order[column])];
        const verdict = state(group, column).label + (distance < 0 ? "" : `, distance ${decimal(distance)}`);
        return `${survey.questions[order[column]].title}\n${survey.groups[group]}\n${verdict}`;
      },
      open: (group, column) => openQuestions(group, [order[column]]),
    }),
    html("figcaption", { class: "screen-only" }, howToOpen("its answers")),
  );
}

// 201 colours for correlations from -1 to 1.
function correlationRamp() {
  const [negative, neutral, positive] = survey.correlationColours.map(rgb);
  return Array.from({ length: 201 }, (_, step) => {
    const [end, weight] = [step < 100 ? negative : positive, Math.abs(step - 100) / 100];
    return neutral.map((part, at) => part + weight * (end[at] - part));
  });
}

function drawCorrelations(figure) {
  const places = simulator?.correlated;
  if (!places) {
    figure.replaceChildren();
    return;
  }
  const [ramp, diagonal, dropped] = [correlationRamp(), rgb("#5d6775"), rgb("#d3d7dd")];
  const value = (row, column) => simulator.correlations[row * places.length + column];
  const spelled = (step) => (step < 0 ? "undefined" : ((step - 100) / 100).toFixed(2));
  figure.replaceChildren(
    html(
      "div",
      { class: "legend" },
      html("span", {}, "◣ People"),
      html("span", {}, "◥ Model"),
      html("span", {}, "−1", html("i", { class: "ramp" }), "+1"),
    ),
    cellGrid({
      title: "Correlations between questions",
      square: true,
      axis: "Questions in the order asked, across and down",
      room: figure.clientWidth,
      rowNames: questionIds(places),
      columnNames: questionIds(places),
      colour: (row, column) => (row === column ? diagonal : (ramp[value(row, column)] ?? dropped)),
      describe: (row, column) => {
        if (row === column) return survey.questions[places[row]].title;
        const [low, high] = [Math.min(row, column), Math.max(row, column)];
        const pair = [low, high].map((at) => survey.questions[places[at]].title).join("\n");
        return `${pair}\nPeople ${spelled(value(high, low))}, model ${spelled(value(low, high))}`;
      },
      open: (row, column) => openQuestions(0, [...new Set([places[row], places[column]])]),
    }),
    html(
      "figcaption",
      {},
      "Each square is the correlation between two questions: people's below the diagonal, the model's " +
        "above. A faithful model makes the picture symmetric. Grey pairs could not be compared. " +
        "Strength is the typical size of a side's correlations. ",
      html("span", { class: "screen-only" }, howToOpen("its two questions")),
    ),
  );
}
