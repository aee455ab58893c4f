// The page's data, and helpers to draw it. A task is an item, or one entry of an item's checklist.
const data = JSON.parse(document.getElementById("data").textContent);
const { tasks, criteria } = data;
const byId = (id) => document.getElementById(id);
const taskById = new Map(tasks.map((task) => [task.item_id, task]));

// Each item is the list of its tasks, which are shown together.
const items = [];
for (const task of tasks) {
  if (task.fields) items.push([]);
  task.item = items.at(-1);
  task.item.push(task);
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function say(text) {
  byId("message").textContent = text;
  byId("message").hidden = !text;
}
