import {meter} from './meters.js';
import {amount, byId, cell, clock, code, duration, element, fill, hasSelection, number, percent, showRows} from './view.js';

const PARTIES = {callers: 'Callers', gateway: 'Gateway', redis: 'Redis', gpus: 'GPUs'};
const JUDGED_BY_FLEET = ['callers', 'gpus'];

export function showVerdicts(verdicts, inFleet) {
  fill(byId('verdicts'), ...Object.entries(PARTIES).map(([key, party]) => {
    const {level, headline, reason, also} = verdicts[key];
    const scope = inFleet ? element('span', 'muted scope', JUDGED_BY_FLEET.includes(key) ? 'all replicas' : 'seen from here') : '';
    return element('article', `card verdict ${level}`,
      element('h2', '', party, scope), element('p', 'state', headline), element('p', 'muted', reason),
      ...also.map(more => element('p', `muted also ${more.level}`, element('b', '', `${more.headline}. `), more.reason)));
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
    cell(element('span', `state ${endpoint.health.level}`, endpoint.health.headline),
      element('div', 'muted', endpoint.health.reason)),
    ...[endpoint.in_flight, endpoint.running, endpoint.waiting].map(value => number(amount(value))),
    number(percent(endpoint.kv_usage)),
  ], 'No pool has an endpoint.');
}

const more = (tenant, all) =>
  element('div', 'muted', `And ${tenant.more_limits} more.${all.length > 1 ? ' Search for the whole name to see them.' : ''}`);

export function showTenants({matched, tenants}) {
  const shown = matched > tenants.length ? `The busiest ${tenants.length} of ${matched}. ` : '';
  byId('tenants-note').textContent = `${shown}Calls that ended here in the last minute`;
  showRows('tenants', tenants, tenant => [
    cell(element('b', '', tenant.name)),
    ...[tenant.calls, tenant.unserved, tenant.tokens].map(value => number(amount(value))),
    number(duration(tenant.first_token_millis)),
    element('td', 'limits', tenant.limits.length
      ? element('div', 'meters', ...tenant.limits.map(meter), tenant.more_limits ? more(tenant, tenants) : '')
      : element('span', 'muted', 'No rule limits it')),
  ], 'No tenant found.');
}

function whyNotFound({awaited, unreachable, redis_away}) {
  if (awaited) return 'Asking the other replicas…';
  if (redis_away) return 'Not at this replica, and the others cannot be asked while Redis is away.';
  const unasked = unreachable ? ` ${unreachable} of the replicas could not be asked.` : '';
  return `No refusal here matches, and no call with this id has ended lately.${unasked} Try the usage log.`;
}

const day = millis => new Date(millis).toLocaleDateString('en-GB', {day: 'numeric', month: 'short'});
const served = call => `Status ${call.status} after ${duration(call.duration_millis)}, `
  + `with ${amount(call.input_tokens)} tokens in and ${amount(call.output_tokens)} out.`;

export function showRefusals({matched, refusals, by_id}) {
  // New rows would push an id away while it is being copied.
  if (hasSelection(byId('refusals'))) {
    byId('refusals-note').textContent = 'Paused while you select text';
    return;
  }
  byId('refusals-note').textContent = matched > refusals.length ? `The newest ${refusals.length} of ${matched}` : '';
  const whenEmpty = by_id ? whyNotFound(by_id) : 'This replica has refused nothing.';
  const found = by_id?.found?.call;
  const calls = found ? [found, ...refusals.filter(call => call.request_id !== found.request_id)] : refusals;
  showRows('refusals', calls, call => [
    cell(clock(call.at), day(call.at) === day(Date.now()) ? '' : element('div', 'muted', day(call.at))),
    cell(code(call.request_id),
      call.caller_request_id ? element('div', 'muted', `sent as ${call.caller_request_id}`) : '',
      call === found ? element('div', 'muted', `at ${by_id.found.replica}`) : ''),
    cell(call.tenant || '–'),
    cell(call.model || '–',
      call.served_model && call.served_model !== call.model ? element('div', 'muted', `alias of ${call.served_model}`) : ''),
    cell(code(`${call.status} ${call.code || call.outcome}`), call.rule ? element('div', 'muted', `rule ${call.rule}`) : '',
      call.shadow ? element('div', 'muted', 'shadow: not refused') : ''),
    cell(call.message || served(call),
      call.waited && call.queue_millis > 0
        ? element('div', 'muted', `It waited ${duration(call.queue_millis)} ${call.waited}.`) : ''),
  ], whenEmpty);
}
