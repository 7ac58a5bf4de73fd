// The map of verdicts and the correlation matrix: one canvas each, however many cells.

const MOST_NAMES = 60;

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

function cellGrid({ rows, columns, rowNames, columnNames, colour, describe, open, square, title }) {
  const width = Math.max(Math.floor(1600 / columns), 1);
  const height = square ? width : Math.max(Math.min(40, Math.floor(16000 / rows)), 1);
  const gap = width >= 16 ? Math.ceil(width / 24) : 0;
  const rowGap = square ? gap : Math.floor(height / 13);
  const canvas = html("canvas", { width: width * columns, height: height * rows, role: "img", "aria-label": title });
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
  if (open) canvas.addEventListener("click", (event) => open(...cellUnder(event)));

  const names = (texts, way) =>
    texts && html("div", { class: `names ${way}` }, texts.map((text) => html("span", { title: text }, text)));
  const widest = square ? Math.min(44, 10 + 2.5 * columns) : 18 + 3 * columns;
  return html(
    "div",
    { class: `grid${columns > 18 ? " crowded" : ""}`, style: `max-width:${widest}rem` },
    names(rowNames, "down"),
    canvas,
    names(columnNames, "across"),
  );
}

const questionIds = (places) =>
  places.length <= MOST_NAMES && places.map((place) => survey.questions[place].id);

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
      rows: survey.groups.length,
      columns: order.length,
      rowNames: survey.groups,
      columnNames: questionIds(order),
      colour: (group, column) => palette[simulator.state[cellAt(group, order[column])]],
      describe: (group, column) => {
        const distance = simulator.tvd[cellAt(group, order[column])];
        const verdict = state(group, column).label + (distance < 0 ? "" : `, distance ${decimal(distance)}`);
        return `${survey.questions[order[column]].title}\n${survey.groups[group]}\n${verdict}`;
      },
      open: (group, column) => openQuestion(group, order[column]),
    }),
    html(
      "figcaption",
      {},
      "One column to a question, the furthest for everyone first.",
      html("span", { class: "screen-only" }, " Choose a cell to see its answers."),
    ),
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
      rows: places.length,
      columns: places.length,
      rowNames: questionIds(places),
      columnNames: questionIds(places),
      colour: (row, column) => (row === column ? diagonal : (ramp[value(row, column)] ?? dropped)),
      describe: (row, column) => {
        if (row === column) return survey.questions[places[row]].title;
        const [low, high] = [Math.min(row, column), Math.max(row, column)];
        const pair = [low, high].map((at) => survey.questions[places[at]].title).join("\n");
        return `${pair}\nPeople ${spelled(value(high, low))}, model ${spelled(value(low, high))}`;
      },
    }),
    html(
      "figcaption",
      {},
      "Each square is the correlation between two questions: people's below the diagonal, the model's " +
        "above. A faithful model makes the picture symmetric. Grey pairs could not be compared. " +
        "Strength is the typical size of a side's correlations.",
    ),
  );
}
