// Unpacking the numbers that page/payload.py packed.

async function unpack(name) {
  const packed = byId(`data-${name}`);
  if (!packed) return null;
  const text = atob(packed.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const survey = await unpack("survey");

let optionsInGroup = 0;
for (const question of survey.questions) {
  const worded = question.text && question.text !== question.id;
  question.title = worded ? `${question.id}: ${shortened(question.text, 140)}` : question.id;
  question.words = folded([question.id, question.stem, question.text, ...question.options].join(" "));
  question.firstOption = optionsInGroup;
  optionsInGroup += question.options.length;
}

const cellAt = (group, question) => group * survey.questions.length + question;
const optionAt = (group, question, option) =>
  group * optionsInGroup + survey.questions[question].firstOption + option;

const LEFT_OUT = "left out to keep this page small. They are in the CSV files.";

// The chosen simulator's payload, or null where the page had no room for it.
let simulator = null;
