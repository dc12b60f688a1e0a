import {bar, element} from './view.js';

const STATES = {
  ROOM: ['', ''], LOW: ['WARN', 'Running low'], FULL: ['WARN', 'All in use'],
  NEARLY_SPENT: ['BAD', 'Nearly spent'], SPENT: ['BAD', 'Spent'],
};

/** Cut, never rounded, and to as many decimals as a small sum needs: something never reads as nothing, or as all. */
function quantity(value, currency, exact = false) {
  if (!currency) return value.toLocaleString('en');
  const decimals = exact ? 9 : value > 0 && value < 0.1 ? 1 - Math.floor(Math.log10(value)) : 2;
  const digits = {minimumFractionDigits: 2, maximumFractionDigits: decimals, roundingMode: 'trunc'};
  return `${value.toLocaleString('en', digits)}\u00a0${currency}`;
}

const grouped = limit => limit.replace(/(?<![\d.])\d{4,}/g, digits => Number(digits).toLocaleString('en'));
const line = (className, ...parts) => element('div', className, parts.filter(Boolean).join(' · '));

export function meter({rule, limit, currency, notes, figures}) {
  const title = element('div', '', element('b', '', rule), `: ${grouped(limit)}`);
  if (!figures) return element('div', 'meter', title, line('muted', ...notes, 'olc explain reads one of them'));
  const {capacity, granted, used, reserved, left, state, reset} = figures;
  const [level, words] = STATES[state];
  const shown = value => quantity(value, currency);
  return element('div', 'meter', title, bar(used / capacity, level),
    element('div', 'left', element('b', '', `${shown(left)} left`), words ? element('span', `state ${level}`, words) : ''),
    line('', `${shown(used)} used of ${quantity(capacity, currency, true)}`, reset),
    line('muted', granted && `with ${quantity(granted, currency, true)} granted`,
      reserved && `${shown(reserved)} held for running calls`, ...notes));
}
