// The person's answers, by criterion name and for a pair's original order.
// Each task has its own entry in the browser's storage, so two tabs never overwrite each other's other items.
const ITEM = `${data.storage}/item/`;
const answers = new Map();
const finished = new Set();
const unsaved = new Map();
let storageBlocked = false;

function save(entry, value) {
  unsaved.set(entry, value);
  try {
    for (const [name, waiting] of unsaved) {
      localStorage.setItem(name, JSON.stringify(waiting));
      unsaved.delete(name);
    }
  } catch {
    // What is left in `unsaved` is tried again with the next change.
  }
}

function stored(entry) {
  try {
    return JSON.parse(localStorage.getItem(entry));
  } catch (error) {
    storageBlocked ||= !(error instanceof SyntaxError);
    return null;
  }
}

function storedTasks(storage) {
  const start = `${storage}/item/`;
  try {
    const entries = Object.keys(localStorage).filter((entry) => entry.startsWith(start));
    return entries.map((entry) => taskById.get(entry.slice(start.length))).filter(Boolean);
  } catch {
    storageBlocked = true;
    return [];
  }
}

function fits({ labels, range }, label) {
  if (typeof label !== "string") return false;
  if (!range) return labels.includes(label);
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(label) && +label >= range[0] && +label <= range[1];
}

const answerOf = (task) => answers.get(task) ?? { labels: {}, note: "" };

// A label that the scale no longer has stays stored, and counts as not given.
function labelOf(task, criterion) {
  const label = answerOf(task).labels[criterion.name];
  return fits(criterion, label) ? label : null;
}

function remember(task, answer) {
  answers.set(task, answer);
  const isDone = task.item.every((one) => criteria.every((criterion) => labelOf(one, criterion) !== null));
  finished[isDone ? "add" : "delete"](task.item);
}

function change(task, { labels, note }) {
  const before = answerOf(task);
  remember(task, { labels: { ...before.labels, ...labels }, note: note ?? before.note });
  save(ITEM + task.item_id, answerOf(task));
}

// The answers that pages of version 0.1.0 stored, for tasks without a newer one. They are only ever read.
function earlierAnswers(sure) {
  const found = new Map();
  for (const [storage, page] of Object.entries(data.earlier)) {
    if (page.sure !== sure) continue;
    for (const task of storedTasks(storage)) {
      const old = !answers.has(task) && !found.has(task) && stored(`${storage}/item/${task.item_id}`);
      if (!old?.labels) continue;
      const labels = Object.fromEntries(page.criteria.map((name, place) => [name, old.labels[place]]));
      found.set(task, { labels, note: old.note ?? "" });
    }
  }
  return found;
}

function restore(task) {
  const answer = stored(ITEM + task.item_id);
  if (answer?.labels) remember(task, answer);
}

// Turns a label between the order on screen and the pair's original order. It is its own inverse.
function turned(task, { range, mirror, swap }, label) {
  if (!task.swapped || label === null) return label;
  if (range) return mirror ? String(+(range[0] + range[1] - label).toFixed(12)) : label;
  return new Map(swap).get(label) ?? label;
}

const SWAPPED = " [written with the pair in swapped order]";
const noteOf = (task) => answerOf(task).note.replace(SWAPPED, "");
const setNote = (task, text) => change(task, { note: text && task.swapped ? text + SWAPPED : text });
