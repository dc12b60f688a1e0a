import {SPAN_MILLIS, showCharts} from './charts.js';
import {showFleet} from './fleet.js';
import {showPools} from './pools.js';
import {showEndpoints, showFile, showRefusals, showTenants, showVerdicts} from './tables.js';
import {byId, clock} from './view.js';

const POLL_MILLIS = 1000;
const PATIENCE_MILLIS = 4000;
const TOKEN = 'olc-admin-token';

const main = document.querySelector('main');
let samples = [];
let answeredAt;

class Refused extends Error {
  constructor(status) {
    super(`The gateway answers with status ${status}.`);
    this.status = status;
  }
}

async function get(path, query) {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    headers: token ? {Authorization: `Bearer ${token}`} : {},
    signal: AbortSignal.timeout(PATIENCE_MILLIS),
  });
  if (!response.ok) throw new Refused(response.status);
  return response.json();
}

function showLink(level, text) {
  Object.assign(byId('link'), {className: `state ${level}`, textContent: text});
  document.title = level === 'OK' ? 'OLC Gateway' : `${text} · OLC Gateway`;
  byId('outage').hidden = level !== 'BAD';
  main.classList.toggle('stale', level === 'BAD');
}

function showFailure(error) {
  if (error.status === 401) {
    showLink('WARN', 'Needs the token');
    byId('login-hint').textContent =
      sessionStorage.getItem(TOKEN) ? 'The gateway refused that token.' : 'It is kept until this tab closes.';
    main.hidden = true;
    byId('login').hidden = false;
    byId('token').focus();
    return;
  }
  showLink('BAD', 'No answer');
  const what = error instanceof Refused ? error.message : 'The gateway is not answering.';
  const age = answeredAt ? ` What you see is from ${clock(answeredAt)}.` : '';
  byId('outage').textContent = `${what}${age} Trying again.`;
}

function searchable(input, path, show) {
  async function refresh() {
    const text = input.value;
    const found = await get(path, {q: text.trim()});
    // A slow answer must not replace that of a later search.
    if (text === input.value) show(found);
  }
  input.addEventListener('input', () => refresh().catch(showFailure));
  return refresh;
}

const tables = [
  searchable(byId('tenant-search'), 'api/status/tenants', showTenants),
  searchable(byId('refusal-search'), 'api/status/refusals', showRefusals),
];

async function refresh() {
  const status = await get('api/status', {after: samples.at(-1)?.at ?? 0});
  samples = [...samples, ...status.samples].filter(sample => sample.at > status.now - SPAN_MILLIS);
  answeredAt = Date.now();
  const first = main.hidden;
  main.hidden = false;
  const inFleet = status.fleet.replicas.length > 1;
  showFleet(status.fleet);
  showVerdicts(status.verdicts, inFleet);
  showFile(status.file);
  showPools(status.pools, status.fleet.pools, inFleet);
  showEndpoints(status.endpoints);
  showCharts(samples, status.now);
  await Promise.all(tables.map(table => table()));
  showLink('OK', 'Live');
  // The browser looked for it while the page was still empty.
  if (first) byId(location.hash.slice(1))?.scrollIntoView();
}

async function poll() {
  if (!document.hidden && byId('login').hidden) await refresh().catch(showFailure);
  setTimeout(poll, POLL_MILLIS);
}

byId('login').addEventListener('submit', event => {
  event.preventDefault();
  sessionStorage.setItem(TOKEN, byId('token').value.trim());
  event.target.reset();
  event.target.hidden = true;
  document.querySelector('h1').focus();
});

poll();
