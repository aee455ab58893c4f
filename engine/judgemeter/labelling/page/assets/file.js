// Writes the labels as a CSV file, and reads such a file back.
// A spreadsheet would run a note that starts like a formula, so an apostrophe goes before it.
const FORMULA = /^(?='*(\s*[=+\-@]|[\t\r]))/;

function labelFile() {
  const weighted = tasks.some((task) => task.key);
  const rows = [["item_id", "rater", "rater_kind", "criterion", "label", "notes", ...(weighted ? ["sample_key"] : [])]];
  for (const task of tasks) {
    const notes = answerOf(task).note.replace(FORMULA, "'");
    for (const criterion of criteria) {
      const label = labelOf(task, criterion);
      if (label === null && !notes) continue;
      rows.push([task.item_id, data.rater, "human", criterion.name, label ?? "", notes, ...(weighted ? [task.key ?? ""] : [])]);
    }
  }
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  return "\ufeff" + rows.map((row) => row.map(quoted).join(",") + "\r\n").join("");
}

let lastDownload = null;

function download() {
  lastDownload = labelFile();
  const href = URL.createObjectURL(new Blob([lastDownload], { type: "text/csv" }));
  element("a", { href, download: data.download }).click();
}

function csvRecords(text) {
  const gap = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^"${gap}\\r\\n]*))(${gap}|\\r\\n?|\\n|$)`, "y");
  const rows = [[]];
  while (cell.lastIndex < text.length) {
    const found = cell.exec(text);
    if (!found) throw new Error("it is damaged, or is not a CSV file");
    rows.at(-1).push(found[1]?.replaceAll('""', '"') ?? found[2]);
    if (found[3] !== gap) rows.push([]);
  }
  const [header, ...records] = rows.filter((row) => row.some((cell) => cell.trim()));
  return records.map((row) => Object.fromEntries(header.map((name, place) => [name.trim().toLowerCase(), row[place] ?? ""])));
}

// The answers in a file. Throws if any row is not this person's answer to this sample.
// A label that a mended rubric no longer has is left out, and `unknown` says why.
function answersIn(text) {
  const records = csvRecords(text);
  if (!["item_id", "rater", "criterion", "label"].every((name) => name in (records[0] ?? {}))) {
    throw new Error("it holds no labels from a labelling page");
  }
  return records.map((record) => {
    const task = taskById.get(record.item_id);
    const criterion = criteria.find(({ name }) => name === record.criterion);
    if (record.rater !== data.rater) throw new Error(`it holds the labels of ${record.rater}`);
    if (!task || (task.key && record.sample_key && task.key !== record.sample_key)) {
      throw new Error(`it belongs to another sample (item ${record.item_id})`);
    }
    const isKnown = criterion && (!record.label || fits(criterion, record.label));
    const unknown = isKnown ? null : `this page has no label "${record.label}" for ${record.criterion}`;
    const notes = record.notes ?? "";
    const note = notes[0] === "'" && FORMULA.test(notes) ? notes.slice(1) : notes;
    return { task, criterion, label: isKnown ? record.label : "", note, unknown };
  });
}

// Samples with the same ids differ only in the name of their download. Browsers add " (1)" to a name.
function isNamedForAnother(name) {
  const plain = name.replace(/ ?\(\d+\)(?=\.csv$)/, "");
  return plain !== data.download && plain.replace(/-[0-9a-f]{6}\.csv$/, ".csv") === `labels-${data.rater}.csv`;
}

// `file.text()` would silently garble the notes in a file that a spreadsheet saved in another encoding.
async function utf8Text(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text. Load the original download, or save the file as "CSV UTF-8"');
  }
}

async function load(file) {
  let found;
  try {
    found = answersIn(await utf8Text(file));
    if (found.every(({ unknown }) => unknown)) throw new Error(found[0].unknown);
    const question = `This page saves its labels as ${data.download}, so ${file.name} may be of another sample. Load it anyway?`;
    if (isNamedForAnother(file.name) && !confirm(question)) throw new Error("it is named for another sample");
  } catch (error) {
    return say(`${file.name} was not loaded: ${error.message}.`);
  }
  const differs = ({ task, criterion, label }) => label && (labelOf(task, criterion) ?? label) !== label;
  const conflicts = found.filter(differs).length;
  const replace = conflicts > 0 && confirm(`The file and this page differ on ${counted(conflicts, "label")}. Use the file's?`);
  let loaded = 0;
  for (const answer of found) {
    const { task, criterion, label, note } = answer;
    const takes = label && (replace || !differs(answer));
    change(task, { labels: takes ? { [criterion.name]: label } : {}, note: answerOf(task).note || note });
    if (takes) loaded += 1;
  }
  const kept = conflicts && !replace ? ` This page kept ${counted(conflicts, "label")} of its own.` : "";
  const left = found.filter(({ unknown }) => unknown);
  const leftOut = left.length ? ` Left out ${left.length} that the rubric no longer has: ${left[0].unknown}.` : "";
  say(`Loaded ${counted(loaded, "label")} from ${file.name}.${kept}${leftOut}`);
}
