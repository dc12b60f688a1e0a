import {allowances} from './allowances.js';
import {Columns} from './columns.js';
import {bar, byId, clock, code, element, fill} from './view.js';
import {count, dayName, money, span} from './words.js';

const REFRESH_MILLIS = 15_000;
const PATIENCE_MILLIS = 10_000;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const MEASURES = {
  spend: {of: row => row.spend, text: (value, usage) => money(value, usage.currency)},
  tokens: {of: row => row.input_tokens + row.output_tokens, text: value => `${count(value)} tokens`},
  requests: {of: row => row.requests, text: value => `${count(value)} ${value === 1 ? 'call' : 'calls'}`},
  refused: {of: row => row.refused, text: value => `${count(value)} refused`},
};

const days = new Columns(byId('days'), 'Usage by day');
const hours = new Columns(byId('hours'), 'Usage by hour');

/** Only ever here and in a request's header. Null until it is typed. */
let key = null;
let shown = null;
let asked = 0;

function byDay(usage, measure) {
  const values = new Map(usage.days.map(row => [row.day, measure.of(row)]));
  const first = Date.parse(usage.from);
  return Array.from({length: 1 + (Date.parse(usage.to) - first) / DAY}, (_, i) => {
    const day = new Date(first + i * DAY).toISOString().slice(0, 10);
    return {label: dayName(day), value: values.get(day) ?? 0};
  });
}

function byHour(usage, measure) {
  const values = new Map(usage.hours.map(row => [Date.parse(row.hour), measure.of(row)]));
  const first = Date.parse(usage.hours_from);
  const format = {weekday: 'short', hour: '2-digit', minute: '2-digit'};
  // A browser does not know every zone that the gateway does, such as GMT+2.
  const timeZone = usage.time_zone.replace(/^Z$/, 'UTC').replace(/^(GMT|UTC?)(?=[+-])/, '');
  return Array.from({length: 1 + Math.floor((Date.parse(usage.as_of) - first) / HOUR)}, (_, i) => ({
    label: new Date(first + i * HOUR).toLocaleString('en-GB', {...format, timeZone}),
    value: values.get(first + i * HOUR) ?? 0,
  }));
}

function shares(title, rows, nameOf, measure, text) {
  const most = Math.max(...rows.map(measure.of));
  const items = rows.toSorted((a, b) => Boolean(a.other) - Boolean(b.other) || measure.of(b) - measure.of(a)).map(row =>
    element('li', '',
      element('div', 'foot', element('bdi', '', row.other ? 'All others' : nameOf(row)), element('b', '', text(measure.of(row)))),
      bar(most ? measure.of(row) / most : 0)));
  return element('section', 'card', element('div', 'title', element('h2', '', title)), element('ol', 'ranking', ...items));
}

const modelName = row =>
  row.model === row.served_model ? row.model || 'No model named' : `${row.model} → ${row.served_model}`;

function refusal(row, usage) {
  const facts = [`${span(Date.parse(usage.as_of) - Date.parse(row.time))} ago`, row.model, row.key && `key ${row.key}`];
  return element('li', '', element('p', '', row.message),
    element('p', 'muted', `${facts.filter(Boolean).join(' · ')} · `, code(row.code), ' · ', code(row.request_id)));
}

const figure = (value, name) => element('p', 'figure', element('b', '', value), element('span', 'muted', name));

function totals({total, currency}) {
  return [
    currency && figure(money(total.spend, currency), 'spent'),
    figure(count(total.requests), 'calls'),
    figure(count(total.input_tokens), total.cached_tokens ? `input tokens, ${count(total.cached_tokens)} cached` : 'input tokens'),
    figure(count(total.output_tokens), 'output tokens'),
    total.audio_seconds && figure(count(total.audio_seconds), 'seconds of audio'),
    figure(count(total.refused), 'refused'),
  ].filter(Boolean);
}

function draw() {
  const {usage, limits} = shown;
  const spend = byId('measure').options[0];
  spend.disabled = !usage.currency;
  if (spend.disabled && spend.selected) byId('measure').value = 'tokens';
  const measure = MEASURES[byId('measure').value];
  const text = value => measure.text(value, usage);

  byId('heading').textContent = usage.tenant;
  byId('scope').textContent = `by the whole team, ${usage.from === usage.to ? 'on' : 'since'} ${dayName(usage.from)}`;
  byId('zone').textContent = usage.time_zone === 'Z' ? 'UTC' : usage.time_zone;
  byId('refusals-note').textContent = `${usage.view === 'user' ? 'of your own calls, ' : ''}in the last 2 days`;
  byId('short').hidden = !usage.may_be_short.length;
  byId('short').textContent = `Some usage of ${usage.may_be_short.map(dayName).join(', ')} was lost, so these figures may be too low.`;
  fill(byId('limits'), ...allowances(limits, usage));
  fill(byId('totals'), ...totals(usage));
  days.show(byDay(usage, measure), text);
  hours.show(byHour(usage, measure), text);
  fill(byId('shares'), ...[
    ['By model', usage.models, modelName],
    ['By key', usage.keys, row => row.key || 'No key id'],
    ...[...Map.groupBy(usage.tags, row => row.tag)].map(([tag, rows]) => [`By ${tag}`, rows, row => row.value]),
  ].filter(([, rows]) => rows.length).map(([title, rows, nameOf]) => shares(title, rows, nameOf, measure, text)));
  const refusals = usage.refusals.map(row => refusal(row, usage));
  fill(byId('refused'), ...(refusals.length ? refusals : [element('li', 'muted', 'None')]));
}

function warn(text) {
  if (byId('outage').textContent !== text) byId('outage').textContent = text;
  byId('outage').hidden = !text;
}

function showLogin(visible) {
  byId('login').hidden = !visible;
  byId('forget').hidden = document.querySelector('main').hidden = visible;
  byId(visible ? 'key' : 'heading').focus();
}

function forget(why) {
  key = shown = null;
  asked++;
  byId('heading').textContent = 'Your usage';
  byId('read-at').textContent = '';
  ['limits', 'totals', 'shares', 'refused'].forEach(id => byId(id).replaceChildren());
  warn(why);
  showLogin(true);
}

async function ask(path) {
  const response = await fetch(path, {
    headers: key ? {Authorization: `Bearer ${key}`} : {},
    cache: 'no-store',
    redirect: 'error',
    signal: AbortSignal.timeout(PATIENCE_MILLIS),
  });
  return response.json();
}

/** Without Redis, a replica may take a spent budget for unused, so limits are shown only along with usage. */
async function refresh() {
  const mine = ++asked;
  const [usage, limits] = await Promise.all([ask(`usage?period=${byId('period').value}`), ask('limits')]).catch(() => []);
  if (mine !== asked) return;
  if (usage?.error?.code === 'invalid_api_key') return forget('The gateway does not accept this key. It may be mistyped, expired or revoked.');
  document.querySelector('main').classList.toggle('stale', !usage?.tenant);
  if (!usage?.tenant) {
    const why = usage?.error?.message ?? 'The gateway is not answering.';
    return warn(shown ? `${why} The figures below are from ${clock(shown.at)}, and may be out of date.` : why);
  }
  const first = !shown;
  shown = {usage, limits, at: Date.now()};
  byId('read-at').textContent = `as of ${clock(shown.at)}`;
  warn('');
  draw();
  if (first) showLogin(false);
}

byId('login').addEventListener('submit', event => {
  event.preventDefault();
  const typed = byId('key').value.trim().replace(/^Bearer +/i, '');
  byId('key').value = '';
  if (/[^ -~]/.test(typed)) return forget('This has a character that no key has. Copy the key again.');
  key = typed;
  refresh();
});
byId('forget').addEventListener('click', () => forget(''));
byId('period').addEventListener('change', refresh);
byId('measure').addEventListener('change', draw);
const refreshIfSeen = () => key !== null && !document.hidden && refresh();
document.addEventListener('visibilitychange', refreshIfSeen);
setInterval(refreshIfSeen, REFRESH_MILLIS);
