export const byId = id => document.getElementById(id);

/** Strings become text nodes, so nothing that a user named is ever parsed as markup. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** Makes a node like another by changing only what differs. */
function patch(node, wanted) {
  const [olds, news] = [[...node.childNodes], [...wanted.childNodes]];
  olds.slice(news.length).forEach(old => old.remove());
  news.forEach((fresh, i) => {
    if (!olds[i]) node.append(fresh);
    else if (olds[i].cloneNode().isEqualNode(fresh.cloneNode())) patch(olds[i], fresh);
    else olds[i].replaceWith(fresh);
  });
}

export const hasSelection = node => !getSelection().isCollapsed && node.contains(getSelection().anchorNode);

/** Text that is selected stays so, unless it is the very text that changes. */
export function fill(node, ...children) {
  if (hasSelection(node)) patch(node, element('div', '', ...children));
  else node.replaceChildren(...children);
}

export const cell = (...children) => element('td', '', ...children);
export const number = text => element('td', 'number', text);
export const code = text => element('code', '', text);

export function showRows(id, items, cellsOf, whenEmpty) {
  const rows = items.map(item => element('tr', '', ...cellsOf(item)));
  // A narrow screen shows each heading beside its cell.
  const headings = [...byId(id).closest('table').querySelectorAll('thead th')].map(heading => heading.textContent.trim());
  rows.forEach(row => [...row.cells].forEach((cell, i) => cell.dataset.label = headings[i] ?? ''));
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

/** Only none is 0%, and only all is 100%. */
export function percent(share) {
  if (share == null) return '–';
  if (share > 0 && share < 0.01) return '<1%';
  return share > 0.99 && share < 1 ? '>99%' : `${Math.round(share * 100)}%`;
}

const TIME_UNITS = [['h', 3_600_000], ['min', 60_000], ['s', 1000]];

export function duration(millis) {
  if (millis == null) return '–';
  const [unit, size] = TIME_UNITS.find(([, size]) => millis >= size) ?? [];
  return unit ? `${amount(millis / size)} ${unit}` : `${Math.round(millis)} ms`;
}

export const clock = millis => new Date(millis).toLocaleTimeString('en-GB');
