export const byId = id => document.getElementById(id);

/** Strings become text nodes, so nothing that a user named is ever parsed as markup. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** Leaves a node alone while its text is selected, so that an id can be copied from a live table. */
export function fill(node, ...children) {
  const selection = getSelection();
  if (selection.isCollapsed || !node.contains(selection.anchorNode)) node.replaceChildren(...children);
}

export const cell = (...children) => element('td', '', ...children);
export const number = text => element('td', 'number', text);
export const code = text => element('code', '', text);

export function showRows(id, items, cellsOf, whenEmpty) {
  const rows = items.map(item => element('tr', '', ...cellsOf(item)));
  const empty = Object.assign(element('td', 'muted', whenEmpty), {colSpan: 7});
  fill(byId(id), ...(rows.length ? rows : [element('tr', '', empty)]));
}

export function bar(share, level = '') {
  const filled = element('div', level);
  filled.style.width = `${Math.min(100, share * 100)}%`;
  return element('div', 'bar', filled);
}

const compact = new Intl.NumberFormat('en', {notation: 'compact', maximumFractionDigits: 1});
export const amount = value => value == null ? '–' : compact.format(value);
export const percent = share => share == null ? '–' : `${Math.round(share * 100)}%`;
export const duration = millis =>
  millis == null ? '–' : millis < 1000 ? `${Math.round(millis)} ms` : `${amount(millis / 1000)} s`;
export const clock = millis => new Date(millis).toLocaleTimeString('en-GB');
