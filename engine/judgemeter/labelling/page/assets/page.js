// Moves through the items and their questions.
// For this long after the page has moved on by itself, `n` means the item that was just labelled.
const NOTE_MILLISECONDS = 3000;
// How long the page waits for the rest of a number, such as the 0 of 10.
const NUMBER_MILLISECONDS = 700;
let at = 0;
let active = 0;
let questions = [];
// Whether the item lacked a label. A correction to a finished item stays in view.
let wasOpen = false;
let justLabelled = null;
let movesOnAfterNote = false;
let typedNumber = "";
let numberTimer = null;

const isOpen = (question) => shownLabel(question) === null;

function showProgress() {
  const isComplete = finished.size === items.length;
  const isAtRisk = storageBlocked || unsaved.size > 0;
  const next = isComplete
    ? "Every item is labelled. Download the labels and send the file back."
    : "Download your labels before you close or reload the page.";
  const risk = "Not saved: this browser cannot keep your progress, because its storage is full or blocked.";
  const notice = isAtRisk ? `${risk} ${next}` : isComplete ? next : "";
  byId("bar").value = finished.size / items.length;
  byId("count").textContent = `${finished.size} of ${items.length} labelled`;
  byId("download").classList.toggle("ready", isComplete || isAtRisk);
  byId("notice").classList.toggle("warning", isAtRisk);
  byId("open").disabled = isComplete;
  byId("notice").hidden = !notice;
  if (byId("notice").textContent !== notice) byId("notice").textContent = notice;
}

function showAnswer() {
  const { task } = questions[active];
  questions.forEach((question, index) => markQuestion(question, index === active));
  if (byId("note").value !== noteOf(task)) byId("note").value = noteOf(task);
  const own = task.entry ? `Note on entry ${task.item.indexOf(task) + 1} (optional)` : "Note (optional)";
  byId("note").placeholder = justLabelled ? `Press n now for a note on item ${justLabelled.at + 1}` : own;
  showRubric(task);
  showProgress();
}

function activate(index) {
  active = (index + questions.length) % questions.length;
  justLabelled = null;
  typedNumber = "";
  wasOpen ||= !finished.has(items[at]);
  showAnswer();
}

function turnTo(index) {
  activate(index);
  reveal(questions[active]);
}

function go(place) {
  const hadFocus = byId("criteria").contains(document.activeElement);
  at = Math.min(Math.max(place, 0), items.length - 1);
  save(`${data.storage}/at`, items[at][0].item_id);
  showItem(items[at]);
  questions = drawQuestions(items[at], (index) => ({
    choose: (label) => choose(index, label),
    activate: () => activate(index),
  }));
  wasOpen = movesOnAfterNote = false;
  byId("position").textContent = `Item ${at + 1} of ${items.length}`;
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === items.length - 1;
  turnTo(Math.max(questions.findIndex(isOpen), 0));
  // Tab then leads to the first label of the new item.
  if (hadFocus) byId("criteria").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function goToUnlabelled() {
  const later = items.findIndex((item, place) => place > at && !finished.has(item));
  const place = later >= 0 ? later : items.findIndex((item) => !finished.has(item));
  if (place >= 0) go(place);
}

function choose(index, label) {
  setLabel(questions[index], label);
  if (document.activeElement.matches("#criteria input")) byId("criteria").focus({ preventScroll: true });
  if (label === null) return turnTo(index);
  const later = questions.findIndex((question, place) => place > index && isOpen(question));
  const open = later >= 0 ? later : questions.findIndex(isOpen);
  const completes = wasOpen && open < 0;
  const labelled = { at, index };
  if (completes) wasOpen = false;
  turnTo(open >= 0 ? open : completes ? index : index + 1);
  if (completes && byId("advance").checked) goToUnlabelled();
  if (at !== labelled.at || (questions[active].task !== questions[index].task)) offerNote(labelled);
  // On the item just finished, typing the labels again starts from the first.
  else if (completes && items[at].length === 1) turnTo(0);
}

function offerNote(labelled) {
  justLabelled = labelled;
  showAnswer();
  setTimeout(() => {
    if (justLabelled !== labelled) return;
    justLabelled = null;
    showAnswer();
  }, NOTE_MILLISECONDS);
}

function openNote() {
  const labelled = justLabelled;
  if (labelled) {
    if (labelled.at !== at) go(labelled.at);
    turnTo(labelled.index);
    movesOnAfterNote = true;
  }
  byId("note").focus();
}

function closeNote() {
  byId("criteria").focus({ preventScroll: true });
  if (movesOnAfterNote) goOnFromNote();
  movesOnAfterNote = false;
}

function goOnFromNote() {
  const open = questions.findIndex(isOpen);
  if (open >= 0) turnTo(open);
  else if (byId("advance").checked) goToUnlabelled();
}

const commands = new Map([
  ["ArrowLeft", () => go(at - 1)],
  ["ArrowRight", () => go(at + 1)],
  ["[", () => turnTo(active - 1)],
  ["]", () => turnTo(active + 1)],
  ["Backspace", () => choose(active, null)],
  ["n", openNote],
  ["u", goToUnlabelled],
]);

// Takes a key as part of a label such as 10, -1 or 0.5, whose other keys would go to the next question.
function typeNumber(names) {
  const { labels, keys } = questions[active].criterion;
  const own = names.find((name) => keys.includes(name));
  if (!typedNumber && own && labels[keys.indexOf(own)] !== own) return false;
  const begun = (text) => labels.filter((label) => /^-?[\d.]+$/.test(label) && label.startsWith(text));
  const typed = (own && !typedNumber ? [own] : names).map((name) => typedNumber + name.replace(",", "."));
  const text = typed.find((one) => begun(one).length);
  if (!text) return false;
  if (labels.includes(text)) setLabel(questions[active], text);
  activate(active);
  typedNumber = text;
  clearTimeout(numberTimer);
  if (begun(text).every((label) => label === text)) endNumber();
  else if (labels.includes(text)) numberTimer = setTimeout(endNumber, NUMBER_MILLISECONDS);
  return true;
}

function endNumber() {
  if (questions[active].criterion.labels.includes(typedNumber)) choose(active, typedNumber);
  typedNumber = "";
}

function onKey(event) {
  if (byId("zoom").open) return;
  if (event.target.matches("#note, #criteria input")) {
    if (event.key === "Escape" && !event.isComposing) closeNote();
    return;
  }
  if (event.target.matches("audio, video") && event.key.startsWith("Arrow")) return;
  if (event.key === "Shift") return;
  const names = keyNames(event);
  if (!event.repeat && typedNumber && typeNumber(names)) return event.preventDefault();
  // These keys act on the question that is still in view.
  if (["ArrowLeft", "ArrowRight", "[", "]", "Backspace", "u"].some((name) => names.includes(name))) typedNumber = "";
  if (!event.repeat && typedNumber) endNumber();
  if (!event.repeat && typeNumber(names)) return event.preventDefault();
  const { criterion, view } = questions[active];
  for (const name of names) {
    if (criterion.range && /^[\d.,-]$/.test(name)) {
      // The key is then typed into the box.
      view.querySelector("input").focus();
      return view.querySelector("input").select();
    }
    const place = criterion.keys.indexOf(name);
    // A key held down must not label one item after another.
    const action = place >= 0 ? () => event.repeat || choose(active, criterion.labels[place]) : commands.get(name);
    if (!action) continue;
    event.preventDefault();
    return action();
  }
}

function offerEarlier() {
  const count = earlierAnswers(false).size;
  if (!count || stored(`${data.storage}/declined`)) return;
  const use = () => {
    earlierAnswers(false).forEach((answer, task) => change(task, answer));
    say("");
    go(at);
  };
  const decline = () => {
    save(`${data.storage}/declined`, true);
    say("");
  };
  say(`An older page stored your labels for ${counted(count, "item")} with these ids and texts. Its pictures or recordings may have been others. `);
  byId("message").append(element("button", { onclick: use }, "They were the same: use my labels"), " ", element("button", { onclick: decline }, "Ignore them"));
}

storedTasks(data.storage).forEach(restore);
earlierAnswers(true).forEach((answer, task) => remember(task, answer));
if (answers.size && (stored(`${data.storage}/wording`) ?? data.wording) !== data.wording) {
  say("The rubric has changed since you last opened this page, or other fields are shown. Your labels are kept: check that they still hold.");
}
save(`${data.storage}/wording`, data.wording);
offerEarlier();

byId("previous").onclick = () => go(at - 1);
byId("next").onclick = () => go(at + 1);
byId("open").onclick = goToUnlabelled;
byId("download").onclick = download;
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  if (target.files.length) await load(target.files[0]);
  target.value = "";
  go(at);
};
byId("plain").onchange = () => showItem(items[at]);
byId("zoom").onclick = () => byId("zoom").close();
byId("note").onfocus = () => activate(active);
byId("note").oninput = ({ target }) => {
  setNote(questions[active].task, target.value);
  showProgress();
};
addEventListener("keydown", onKey);
addEventListener("storage", ({ key }) => {
  const task = key?.startsWith(ITEM) && taskById.get(key.slice(ITEM.length));
  if (!task) return;
  restore(task);
  showAnswer();
});
addEventListener("beforeunload", (event) => {
  const hasUnsaved = [...unsaved.keys()].some((entry) => entry.startsWith(ITEM));
  if (hasUnsaved && labelFile() !== lastDownload) event.preventDefault();
});
const places = [data.storage, ...Object.keys(data.earlier).filter((name) => data.earlier[name].sure)];
const last = places.map((storage) => taskById.get(stored(`${storage}/at`))).find(Boolean);
go(items.indexOf(last?.item));
