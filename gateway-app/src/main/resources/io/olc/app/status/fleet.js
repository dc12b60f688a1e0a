import {amount, byId, cell, code, element, fill, number, showRows} from './view.js';

function scopeWords(scope, replicas) {
  if (scope === 'NO_REDIS') return 'This replica only: the file names no Redis';
  if (scope === 'REDIS_AWAY') return 'This replica only: Redis is away';
  return replicas.length === 1 ? `${replicas[0].name}, the only replica that reports`
    : `${replicas.length} replicas, seen from ${replicas[0].name}`;
}

const warning = text => element('div', 'state WARN', text);

export function showFleet({scope, replicas, warnings}) {
  fill(byId('scope'), scopeWords(scope, replicas));
  fill(byId('fleet-warnings'), warnings.join('\n'));
  byId('fleet-warnings').hidden = warnings.length === 0;
  byId('fleet').hidden = scope !== 'FLEET';
  byId('own-figures').hidden = replicas.length === 1;
  showRows('replicas', replicas, replica => [
    cell(element('b', '', replica.name), replica.self ? element('span', 'muted scope', 'this one') : ''),
    cell(replica.draining ? warning('Draining') : element('span', 'state OK', 'Serving'), ...replica.faults.map(warning)),
    cell(code(replica.hash), replica.hash === replicas[0].hash ? '' : warning('Differs')),
    cell(replica.version),
    ...[replica.calls, replica.in_flight, replica.waiting].map(value => number(amount(value))),
  ], '');
}
