"use strict";
// Users' text enters the page only through textContent and addresses that were checked when it was written.
const data = JSON.parse(document.getElementById("data").textContent);
const { tasks, criteria } = data;
const byId = (id) => document.getElementById(id);

// One entry an item, so that two tabs never overwrite each other's work on other items.
const answers = new Map();
const entryOf = (task) => `${data.storage}/item/${task.item_id}`;
const answerOf = (task) => answers.get(entryOf(task)) ?? { labels: criteria.map(() => null), note: "" };
const isDone = (task) => answerOf(task).labels.every((label) => label !== null);
let at = 0;
let active = 0;
let storageWorks = true;

function store(entry, value) {
  try {
    localStorage.setItem(entry, JSON.stringify(value));
  } catch {
    storageWorks = false;
  }
}

function stored(entry) {
  try {
    return JSON.parse(localStorage.getItem(entry));
  } catch {
    storageWorks = false;
    return null;
  }
}

function restore() {
  for (const task of tasks) {
    const answer = stored(entryOf(task));
    if (answer) answers.set(entryOf(task), answer);
  }
}

function change(edit) {
  const answer = answerOf(tasks[at]);
  edit(answer);
  answers.set(entryOf(tasks[at]), answer);
  store(entryOf(tasks[at]), answer);
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const heading = (text) => element("h2", { textContent: text });
const paragraph = (text) => element("p", { className: "text", dir: "auto", textContent: text });

function fieldView({ name, text, media, address }) {
  const view = element("section", {}, heading(name));
  if (!media) {
    view.append(paragraph(text));
    return view;
  }
  // Nothing is fetched from the web until the person asks for it.
  const remote = /^https?:/i.test(address);
  if (media === "image" && !remote) view.append(element("img", { src: address, alt: name }));
  if (media === "audio" || media === "video") {
    view.append(element(media, { controls: true, preload: remote ? "none" : "metadata", src: address }));
  }
  if (text) view.append(element("a", { href: address, target: "_blank", rel: "noreferrer", textContent: text }));
  return view;
}

function criterionView({ name, description, labels, keys }, index) {
  const buttons = labels.map((label, place) => {
    const key = keys[place] ? [element("kbd", { textContent: keys[place], ariaHidden: "true" })] : [];
    return element("button", { value: label, onclick: () => choose(index, label) }, ...key, label);
  });
  const about = description ? [element("p", { className: "quiet text", textContent: description })] : [];
  return element("fieldset", {}, element("legend", { textContent: name }), ...about, element("div", {}, ...buttons));
}

function showAnswer() {
  const { labels } = answerOf(tasks[at]);
  [...byId("criteria").children].forEach((view, index) => {
    view.classList.toggle("active", index === active);
    for (const button of view.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === labels[index]);
    }
  });
  const done = tasks.filter(isDone).length;
  const finished = done === tasks.length;
  byId("bar").value = done / tasks.length;
  byId("count").textContent = `${done} of ${tasks.length} labelled`;
  byId("download").classList.toggle("ready", finished);
  byId("open").disabled = finished;
  byId("notice").hidden = storageWorks && !finished;
  byId("notice").textContent = finished
    ? "Every item is labelled. Download the labels and send the file back."
    : "This browser cannot keep your progress. Download your labels before you close or reload the page.";
}

function go(place) {
  at = Math.min(Math.max(place, 0), tasks.length - 1);
  store(`${data.storage}/at`, tasks[at].item_id);
  active = Math.max(answerOf(tasks[at]).labels.indexOf(null), 0);
  byId("item").replaceChildren(...tasks[at].fields.map(fieldView));
  byId("note").value = answerOf(tasks[at]).note;
  byId("position").textContent = `Item ${at + 1} of ${tasks.length}`;
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === tasks.length - 1;
  // Or Space, pressed to scroll, would press the last button again on the new item.
  if (byId("criteria").contains(document.activeElement)) document.activeElement.blur();
  showAnswer();
  scrollTo(0, 0);
}

function goToUnlabelled() {
  const later = tasks.findIndex((task, place) => place > at && !isDone(task));
  const place = later >= 0 ? later : tasks.findIndex((task) => !isDone(task));
  if (place >= 0) go(place);
}

function choose(index, label) {
  const wasDone = isDone(tasks[at]);
  change((answer) => (answer.labels[index] = label));
  const open = answerOf(tasks[at]).labels.indexOf(null);
  active = label !== null && open >= 0 ? open : index;
  showAnswer();
  // A correction stays in view.
  if (!wasDone && open < 0 && byId("advance").checked) goToUnlabelled();
}

function turn(step) {
  active = (active + step + criteria.length) % criteria.length;
  showAnswer();
}

function onKey(event) {
  if (event.target === byId("note")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("audio, video") && event.key.startsWith("Arrow")) return;
  const { keys, labels } = criteria[active];
  const place = keys.indexOf(event.key.toLowerCase());
  const actions = {
    ArrowLeft: () => go(at - 1),
    ArrowRight: () => go(at + 1),
    "[": () => turn(-1),
    "]": () => turn(1),
    Backspace: () => choose(active, null),
    n: () => byId("note").focus(),
  };
  // A key held down must not label one item after another.
  const action = place >= 0 ? () => event.repeat || choose(active, labels[place]) : actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function labelFile() {
  const weighted = tasks.some((task) => task.key);
  const rows = [["item_id", "rater", "rater_kind", "criterion", "label", "notes", ...(weighted ? ["sample_key"] : [])]];
  for (const task of tasks) {
    const { labels, note } = answerOf(task);
    // A spreadsheet would run a note that starts like a formula.
    const notes = note.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'");
    criteria.forEach(({ name }, index) => {
      if (labels[index] === null && !note) return;
      rows.push([task.item_id, data.rater, "human", name, labels[index] ?? "", notes, ...(weighted ? [task.key ?? ""] : [])]);
    });
  }
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  return "\ufeff" + rows.map((row) => row.map(quoted).join(",") + "\r\n").join("");
}

function download() {
  const href = URL.createObjectURL(new Blob([labelFile()], { type: "text/csv" }));
  element("a", { href, download: `labels-${data.rater}.csv` }).click();
}

restore();
byId("criteria").append(...criteria.map(criterionView));
byId("rubric").append(...data.rubric.flatMap(([caption, text]) => [heading(caption), paragraph(text)]));
byId("previous").onclick = () => go(at - 1);
byId("next").onclick = () => go(at + 1);
byId("open").onclick = goToUnlabelled;
byId("download").onclick = download;
byId("note").oninput = (event) => change((answer) => (answer.note = event.target.value));
addEventListener("keydown", onKey);
addEventListener("storage", () => {
  restore();
  byId("note").value = answerOf(tasks[at]).note;
  showAnswer();
});
addEventListener("beforeunload", (event) => {
  if (!storageWorks && answers.size > 0) event.preventDefault();
});
const last = stored(`${data.storage}/at`);
go(tasks.findIndex((task) => task.item_id === last));
