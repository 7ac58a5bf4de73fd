// Choosing a simulator, and drawing everything for it.

let chosen;

async function choose(place) {
  chosen = place;
  const payload = await unpack(place);
  if (chosen !== place) return;
  simulator = payload;

  for (const block of document.querySelectorAll("[data-simulator]")) {
    block.hidden = block.dataset.simulator !== place;
  }
  const menu = byId("simulator");
  if (menu) {
    menu.value = place;
    const name = menu.selectedOptions[0].textContent.replace(/^\d+\. /, "");
    for (const holder of document.querySelectorAll("[data-chosen]")) holder.textContent = name;
  }

  const draw = (selector, painter) => document.querySelectorAll(selector).forEach(painter);
  const orAbsent = (painter) => (holder) =>
    simulator ? painter(holder) : holder.replaceChildren(`The numbers are ${LEFT_OUT}`);
  drawQuestions();
  draw("#verdict-map", drawVerdictMap);
  draw("#correlation-matrix", drawCorrelations);
  draw(`[data-simulator="${place}"] [data-scatter]`, orAbsent(drawScatter));
  draw(`[data-simulator="${place}"] [data-curve]`, orAbsent(drawCurve));
  document.body.dataset.drawn = place;
}

setUpQuestions();
byId("simulator")?.addEventListener("change", (event) => choose(event.target.value));
document.addEventListener("click", (event) => {
  const { choose: place, question } = event.target.closest("a")?.dataset ?? {};
  if (place) choose(place);
  if (question) openQuestion(0, Number(question));
});
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details[data-print]")) details.open = true;
});
await choose("0");
