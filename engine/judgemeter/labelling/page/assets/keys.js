// The names that a key press may stand for, best first: what it types, then its place on a US keyboard.
function keyNames(event) {
  const typed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // Many layouts type a bracket with AltGr or Option. Windows reports AltGr as Ctrl and Alt.
  if (event.altKey && !event.metaKey && "[]".includes(typed)) return [typed];
  if (event.ctrlKey || event.metaKey || event.altKey) return [];
  if (event.shiftKey || /^[a-z0-9]$/.test(typed)) return [typed];
  const bracket = { BracketLeft: "[", BracketRight: "]" }[event.code];
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  // Punctuation in a letter's place, as on Dvorak, is not that letter.
  const letter = /^[ -~]$/.test(typed) ? undefined : event.code.match(/^Key([A-Z])$/)?.[1].toLowerCase();
  return [typed, bracket ?? digit ?? letter].filter(Boolean);
}
