import {amount, bar, byId, cell, element, fill, number, percent} from './view.js';

const figure = (value, label, ...details) =>
  element('div', 'figure', element('b', '', value), element('div', '', label), ...details);
const note = text => element('div', 'muted', text);

function figures({hit_rate, cache_tokens, resident, resident_tokens, waiting_for_turn}) {
  const hits = hit_rate == null
    ? [figure('–', 'Cache hit rate', note('No backend counted a prompt in the last minute'))]
    : [figure(percent(hit_rate), 'Cache hit rate', bar(hit_rate), note('of prompt tokens in the last minute'))];
  if (resident == null) return hit_rate == null ? [] : hits;
  return [
    ...hits,
    figure(amount(resident), 'Conversations', bar(resident_tokens / cache_tokens),
      note(`in the cache, taking ${amount(resident_tokens)} of its ${amount(cache_tokens)} tokens`)),
    figure(amount(waiting_for_turn), 'Waiting for a turn'),
  ];
}

function shareTable(shares) {
  const head = element('tr', '', element('th', '', 'Tenant'), element('th', 'number', 'Weight'),
    element('th', 'number', 'Waiting'), element('th', 'share', 'Share, last minute'));
  return element('table', 'shares', element('thead', '', head), element('tbody', '', ...shares.map(row => element('tr', '',
    cell(element('b', '', row.tenant), note(row.priority)), number(String(row.weight)), number(amount(row.waiting)),
    cell(percent(row.share), bar(row.share))))));
}

function card(pool, {in_flight, queued, shares}, inFleet) {
  const scope = inFleet ? element('span', 'muted scope', `all replicas: ${amount(in_flight)} in flight, ${amount(queued)} queued`) : '';
  return element('article', 'card pool',
    element('div', 'story', element('h2', '', `Pool ${pool.name}`, scope), ...pool.sentences.map(text => element('p', '', text))),
    element('div', 'figures', ...figures(pool)),
    shares.length > (inFleet ? 0 : 1) ? shareTable(shares) : '');
}

export function showPools(pools, queues, inFleet) {
  const queueOf = new Map(queues.map(queue => [queue.pool, queue]));
  byId('pools').hidden = pools.length === 0;
  fill(byId('pools'), ...pools.map(pool => card(pool, queueOf.get(pool.name), inFleet)));
}
