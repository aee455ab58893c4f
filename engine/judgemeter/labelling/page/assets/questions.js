// Draws the questions of an item: each criterion, for each of its tasks.
const shownLabel = ({ task, criterion }) => turned(task, criterion, labelOf(task, criterion));

function setLabel({ task, criterion }, label) {
  change(task, { labels: { [criterion.name]: turned(task, criterion, label) } });
}

function labelButtons({ criterion: { labels, keys } }, actions) {
  return labels.map((label, place) => {
    const key = keys[place] ? [element("kbd", { textContent: keys[place], ariaHidden: "true" })] : [];
    // The second click of a double-click would land on the next question.
    const onclick = (event) => event.detail > 1 || actions.choose(label);
    return element("button", { value: label, onclick }, ...key, element("bdi", {}, label));
  });
}

function scoreInput(question, actions) {
  const { range, name } = question.criterion;
  const wanted = `a number from ${range[0]} to ${range[1]}`;
  const input = element("input", { inputMode: range[0] < 0 ? "text" : "decimal", size: 7, ariaLabel: `${name}: ${wanted}` });
  const score = () => input.value.trim().replace(",", ".");
  const confirm = () => (fits(question.criterion, score()) ? actions.choose(score()) : input.reportValidity());
  input.onfocus = actions.activate;
  input.oninput = () => {
    const isValid = fits(question.criterion, score());
    input.setCustomValidity(isValid || !score() ? "" : `Give ${wanted}.`);
    setLabel(question, isValid ? score() : null);
    actions.activate();
  };
  input.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && confirm());
  const button = element("button", { onclick: (event) => event.detail > 1 || confirm() }, "OK");
  return [input, button, element("p", { className: "quiet" }, `Type ${wanted}, then press Enter.`)];
}

// `actionsFor(index)` gives the functions `choose` and `activate` of a question.
function drawQuestions(item, actionsFor) {
  const questions = [];
  byId("criteria").replaceChildren();
  item.forEach((task, place) => {
    if (task.entry) {
      const caption = heading(`Entry ${place + 1} of ${item.length}`);
      byId("criteria").append(element("div", { className: "entry" }, caption, ...task.entry.flatMap(blockViews)));
    }
    for (const criterion of criteria) {
      const question = { task, criterion };
      const controls = (criterion.range ? scoreInput : labelButtons)(question, actionsFor(questions.length));
      const about = criterion.description && !place ? [element("p", { className: "quiet", dir: "auto" }, criterion.description)] : [];
      question.view = element("fieldset", {}, element("legend", {}, criterion.name), ...about, element("div", {}, ...controls));
      byId("criteria").append(question.view);
      questions.push(question);
    }
  });
  // A long list scrolls, so each question says how many there are.
  if (questions.length > 3) {
    questions.forEach(({ view }, index) => (view.firstChild.dataset.place = `${index + 1} of ${questions.length}`));
  }
  return questions;
}

function markQuestion(question, isActive) {
  const label = shownLabel(question);
  question.view.classList.toggle("active", isActive);
  for (const button of question.view.querySelectorAll("button[value]")) {
    button.setAttribute("aria-pressed", button.value === label);
  }
  const input = question.view.querySelector("input");
  if (input && input !== document.activeElement && input.validity.valid) input.value = label ?? "";
}

function reveal({ view }) {
  const above = view.previousElementSibling;
  if (above?.matches(".entry")) above.scrollIntoView({ block: "nearest" });
  view.scrollIntoView({ block: "nearest" });
}
