import {bar, element} from './view.js';
import {count, money, span} from './words.js';

const LOW = 0.2;
/** A bar is full only when nothing is left. */
const ALMOST_FULL = 0.98;

const needed = refusal => Number(/this call needs about ([\d.]+)/.exec(refusal.message)?.[1] ?? 0);

/** A quota that has a little left may still be too small for every call, until a grant or a reset makes room. */
const refusedLately = (limit, usage) => usage.refusals.find(refusal =>
  refusal.code === 'insufficient_quota' && refusal.rule === limit.rule && refusal.message.includes(`allows ${limit.limit}:`)
  && needed(refusal) > limit.remaining);

function standing(limit, usage) {
  if (limit.remaining === 0) return ['BAD', 'Nothing left'];
  if (limit.remaining > LOW * limit.capacity) return ['OK', 'Available'];
  const refusal = refusedLately(limit, usage);
  return refusal
    ? ['BAD', `Too little for a call ${span(Date.parse(usage.as_of) - Date.parse(refusal.time))} ago`]
    : ['WARN', 'Running low'];
}

function renewal(limit) {
  if (limit.limit.endsWith(' in all')) return 'Never resets';
  if (!limit.reset_ms) return '';
  return `${limit.limit.includes(' every ') ? 'Full again' : 'Resets'} in ${span(limit.reset_ms)}`;
}

function allowance(limit, usage, everyModel) {
  const only = limit.models.length < everyModel.size ? `, for ${limit.models.join(', ')}` : '';
  const rule = element('p', 'muted', `${limit.rule}: ${limit.limit.replace(/^\d+/, count)}${only}`);
  if (limit.shared) return element('div', 'allowance', rule, element('p', '', 'Shared with other teams'));
  const [tone, word] = standing(limit, usage);
  const text = value => limit.unit === 'spend' ? money(value, usage.currency) : count(value);
  const unit = limit.unit === 'spend' ? '' : ` ${limit.unit.replace('-', ' ')}`;
  const granted = limit.granted ? `, with ${text(limit.granted)} granted` : '';
  return element('div', `allowance ${tone}`, rule,
    element('p', 'figure', element('b', '', text(limit.remaining)), ` left of ${text(limit.capacity)}${unit}${granted}`),
    bar(limit.remaining ? Math.min(ALMOST_FULL, limit.used / limit.capacity) : 1),
    element('p', 'foot', element('span', 'state', word), element('span', 'muted', renewal(limit))));
}

/** Budgets come first. */
export function allowances(answer, usage) {
  if (answer.error) return [element('p', 'notice WARN', `Your limits cannot be shown. ${answer.error.message}`)];
  if (!answer.limits.length) return [element('p', 'muted', 'No limit applies to your chat calls.')];
  const everyModel = new Set(answer.limits.flatMap(limit => limit.models));
  const rank = limit => limit.shared ? 2 : limit.unit === 'spend' ? 0 : 1;
  return answer.limits.toSorted((a, b) => rank(a) - rank(b)).map(limit => allowance(limit, usage, everyModel));
}
