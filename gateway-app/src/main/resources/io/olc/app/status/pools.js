import {amount, bar, byId, element, fill, percent} from './view.js';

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

export function showPools(pools) {
  byId('pools').hidden = pools.length === 0;
  fill(byId('pools'), ...pools.map(pool => element('article', 'card pool',
    element('div', 'story', element('h2', '', `Pool ${pool.name}`), ...pool.sentences.map(text => element('p', '', text))),
    element('div', 'figures', ...figures(pool)))));
}
