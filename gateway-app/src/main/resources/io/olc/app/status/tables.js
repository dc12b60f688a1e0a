import {amount, bar, byId, clock, duration, element, fill, percent} from './view.js';

const PARTIES = {callers: 'Callers', gateway: 'Gateway', redis: 'Redis', gpus: 'GPUs'};

const cell = (...children) => element('td', '', ...children);
const number = text => element('td', 'number', text);
const code = text => element('code', '', text);

function showRows(id, items, cellsOf, whenEmpty) {
  const rows = items.map(item => element('tr', '', ...cellsOf(item)));
  const empty = Object.assign(element('td', 'muted', whenEmpty), {colSpan: 7});
  fill(byId(id), ...(rows.length ? rows : [element('tr', '', empty)]));
}

export function showVerdicts(verdicts) {
  fill(byId('verdicts'), ...Object.entries(PARTIES).map(([key, party]) => {
    const {level, headline, reason} = verdicts[key];
    return element('article', `card verdict ${level}`,
      element('h2', '', party), element('p', 'state', headline), element('p', 'muted', reason));
  }));
}

export function showFile({source, hash, errors}) {
  fill(byId('file'), `${source} · hash `, code(hash));
  fill(byId('errors'), errors.join('\n'));
  byId('errors').hidden = errors.length === 0;
}

export function showEndpoints(endpoints) {
  showRows('endpoints', endpoints, endpoint => [
    cell(endpoint.pool),
    cell(code(endpoint.url)),
    cell(endpoint.healthy ? element('span', 'state OK', 'Healthy') : element('span', 'state BAD', 'Ejected')),
    ...[endpoint.in_flight, endpoint.running, endpoint.waiting].map(value => number(amount(value))),
    number(percent(endpoint.kv_usage)),
  ], 'No pool has an endpoint.');
}

function meter({rule, limit, used, capacity, per_replica, shadow}) {
  const share = used / capacity;
  const notes = [rule, per_replica ? 'per replica' : 'all replicas', ...(shadow ? ['shadow'] : [])];
  const node = element('div', 'meter',
    element('b', '', amount(used)), ` of ${limit.replace(/\b\d{4,}\b/g, digits => amount(Number(digits)))}`,
    bar(share, share >= 1 ? 'BAD' : share >= 0.8 ? 'WARN' : ''), element('div', 'muted', notes.join(' · ')));
  node.title = `${used} of ${capacity}`;
  return node;
}

export function showTenants({matched, tenants}) {
  const shown = matched > tenants.length ? `The busiest ${tenants.length} of ${matched}. ` : '';
  byId('tenants-note').textContent = `${shown}Calls that ended here in the last minute`;
  showRows('tenants', tenants, tenant => [
    cell(element('b', '', tenant.name)),
    ...[tenant.calls, tenant.unserved, tenant.tokens].map(value => number(amount(value))),
    number(duration(tenant.first_token_millis)),
    element('td', 'limits', tenant.limits.length
      ? element('div', 'meters', ...tenant.limits.map(meter), tenant.more_limits ? `${tenant.more_limits} more` : '')
      : element('span', 'muted', 'None on the tenant as a whole')),
  ], 'No tenant found.');
}

export function showRefusals({searched, matched, refusals}) {
  byId('refusals-note').textContent = matched > refusals.length ? `The newest ${refusals.length} of ${matched}` : '';
  showRows('refusals', refusals, refusal => [
    cell(clock(refusal.at)),
    cell(code(refusal.request_id)),
    cell(refusal.tenant || '–'),
    cell(refusal.model || '–',
      refusal.served_model && refusal.served_model !== refusal.model ? element('div', 'muted', `alias of ${refusal.served_model}`) : ''),
    cell(code(refusal.code), refusal.shadow ? element('div', 'muted', 'shadow: not refused') : ''),
    cell(refusal.message,
      refusal.waited && refusal.queue_millis > 0
        ? element('div', 'muted', `It waited ${duration(refusal.queue_millis)} ${refusal.waited}.`) : ''),
  ], searched ? `Not among this replica's last ${searched} refusals. Try the usage log.` : 'This replica has refused nothing.');
}
