import uPlot from './uplot.js';
import {amount, byId, clock, duration, element, percent} from './view.js';

export const SPAN_MILLIS = 300_000;
const LEAST_SPAN_MILLIS = 60_000;
const BRIDGED_MILLIS = 6000;
const LATE_MILLIS = 2500;
const SMOOTHED_SAMPLES = 3;
const HIT_RATE_SAMPLES = 15;
// Not 0.25, which would be labelled 0.3.
const TICK_STEPS = Array.from({length: 14}, (_, i) => [1, 2, 5].map(step => step * 10 ** i / 10)).flat();
const PALETTE = ['blue', 'orange', 'teal', 'purple', 'red', 'grey'];
const CAUSES = [
  ['OVER_LIMIT', 'over a limit', 'purple'], ['BAD_CALL', 'bad call', 'grey'], ['SHED', 'shed', 'orange'],
  ['BACKEND', 'backend', 'red'], ['BACKEND_KEY', "a pool's key", 'brown'],
  ['REDIS', 'Redis', 'teal'], ['GATEWAY', 'gateway', 'blue'],
];

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const sum = values => values.reduce((total, value) => total + value, 0);

function rate(samples, count) {
  return samples.map((_, i) => {
    const recent = samples.slice(Math.max(0, i + 1 - SMOOTHED_SAMPLES), i + 1);
    return 1000 * sum(recent.map(count)) / sum(recent.map(sample => sample.millis));
  });
}

/** A line for each of the names that appear most often in a field. */
function named(samples, field) {
  const maps = samples.map(sample => new Map(Object.entries(sample[field])));
  const seen = new Map();
  maps.forEach(map => map.forEach((_, name) => seen.set(name, (seen.get(name) ?? 0) + 1)));
  const top = [...seen.keys()].sort((a, b) => seen.get(b) - seen.get(a)).slice(0, PALETTE.length);
  return [...seen.keys()].filter(name => top.includes(name))
    .map((label, i) => ({label, colour: PALETTE[i], values: maps.map(map => map.get(label) ?? null)}));
}

function hitRates(caches) {
  return caches.map((_, i) => {
    const recent = caches.slice(Math.max(0, i + 1 - HIT_RATE_SAMPLES), i + 1).filter(Boolean);
    const queried = sum(recent.map(cache => cache.queried_tokens));
    return queried ? sum(recent.map(cache => cache.hit_tokens)) / queried : null;
  });
}

const conversations = (samples, field) =>
  samples.map(sample => sum(Object.values(sample.caches).map(cache => cache[field] ?? 0)));
const anyReuse = samples =>
  samples.some(sample => Object.values(sample.caches).some(cache => cache.hit_tokens || cache.resident || cache.waiting));

/** Whether the gateway was stopped, or stalled, between two samples. */
const brokenBetween = (before, sample) =>
  sample.at - before.at > Math.min(LATE_MILLIS, sample.millis + 250);

/** The indexes of the samples, with a null wherever there was no gateway to take one. */
const withOutages = samples =>
  samples.flatMap((sample, i) => i > 0 && brokenBetween(samples[i - 1], sample) ? [null, i] : [i]);

/** A few seconds in which none of a tenant's calls ended do not break its line, but an outage does. */
function longGaps(plot, gaps, outages) {
  const millisAt = pixel => plot.posToVal(pixel, 'x', true);
  return gaps.filter(([from, to]) =>
    millisAt(to) - millisAt(from) > BRIDGED_MILLIS || outages.some(at => millisAt(from) < at && at < millisAt(to)));
}

const CHARTS = [{
  title: 'Time to first token', note: 'mean by tenant, queue included', format: duration, dots: true, wide: true,
  empty: 'No call has had output',
  lines: samples => named(samples, 'first_token_millis'),
}, {
  title: 'Queue', note: 'calls held back, by priority; not those waiting for a turn', filled: true, wide: true,
  lines: samples => [['interactive', 'blue'], ['standard', 'teal'], ['batch', 'orange']]
    .map(([label, colour]) => ({label, colour, values: samples.map(sample => sample.queued[label] ?? 0)})),
}, {
  title: 'Cache hit rate', note: 'prompt tokens that the backends did not read again', format: percent, top: 1,
  wide: true, shown: anyReuse, empty: 'No backend has counted a prompt',
  lines: samples => named(samples, 'caches')
    .map(line => ({...line, values: hitRates(line.values)}))
    .filter(line => line.values.some(value => value != null)),
}, {
  title: 'Conversations', note: 'when they outgrow the cache, they take turns', filled: true,
  wide: true, shown: anyReuse,
  lines: samples => [
    {label: 'in the cache', colour: 'blue', values: conversations(samples, 'resident')},
    {label: 'waiting for a turn', colour: 'purple', values: conversations(samples, 'waiting')},
  ],
}, {
  title: 'Traffic', note: 'calls ended a second',
  lines: samples => [
    {label: 'all', colour: 'grey', values: rate(samples, sample => sample.calls)},
    {label: 'served', colour: 'blue', values: rate(samples, sample => sample.calls - sum(Object.values(sample.unserved)))},
  ],
}, {
  title: 'Refusals and failures', note: 'a second', filled: true, empty: 'None',
  lines: samples => CAUSES
    .map(([cause, label, colour]) => ({label, colour, values: rate(samples, sample => sample.unserved[cause])}))
    .filter(line => line.values.some(Boolean)),
}, {
  title: 'Adaptive window', note: 'tokens; a gap is infinite', absent: '∞',
  empty: 'Infinite: nothing is throttled',
  lines: samples => named(samples, 'windows'),
}];

class Chart {
  #lines = [];
  #shape;
  #plot;
  #range;
  #outages = [];

  constructor(spec) {
    this.spec = {format: amount, absent: '–', shown: () => true, ...spec};
    this.empty = element('span', 'muted', spec.empty ?? '');
    this.area = element('div', 'plot', this.empty);
    this.legend = element('div', 'legend muted');
    const title = element('div', 'title', element('h2', '', spec.title), element('span', 'muted', spec.note));
    this.card = element('div', spec.wide ? 'card chart half' : 'card chart', title, this.area, this.legend);
    byId('charts').append(this.card);
    new ResizeObserver(() => this.#plot?.setSize(this.#size())).observe(this.area);
  }

  show(samples, range) {
    this.card.hidden = !this.spec.shown(samples);
    if (this.card.hidden) return;
    const slots = withOutages(samples);
    const times = slots.map((i, n) => samples[i]?.at ?? (samples[slots[n - 1]].at + samples[slots[n + 1]].at) / 2);
    this.#outages = times.filter((_, n) => slots[n] == null);
    this.#lines = this.spec.lines(samples).map(line => ({...line, values: slots.map(i => line.values[i] ?? null)}));
    this.#range = range;
    this.empty.hidden = this.#lines.length > 0;
    // uPlot needs one series to draw its axes.
    const lines = this.#lines.length ? this.#lines : [{colour: 'grey', values: times.map(() => null)}];
    const data = [times, ...lines.map(line => line.values)];
    const shape = lines.map(line => colour(line.colour)).join();
    if (shape === this.#shape) {
      this.#plot.setData(data);
    } else {
      this.#shape = shape;
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(lines), data, this.area);
    }
    this.#showLegend(this.#plot.cursor.idx);
  }

  #size() {
    return {width: this.area.clientWidth, height: this.area.clientHeight};
  }

  #options(lines) {
    const {format, filled, dots, top} = this.spec;
    const axis = {stroke: colour('muted'), font: '11px system-ui, sans-serif', ticks: {show: false}};
    return {
      ...this.#size(),
      ms: 1,
      padding: [8, 26, 0, 0],
      legend: {show: false},
      cursor: {y: false, drag: {x: false}, sync: {key: 'time'}},
      hooks: {setCursor: [plot => this.#showLegend(plot.cursor.idx)]},
      scales: {x: {range: () => this.#range}, y: {range: (plot, least, most) => [0, top ?? Math.max(1, most * 1.1)]}},
      axes: [
        {...axis, size: 26, space: 85, grid: {show: false}, values: (plot, times) => times.map(clock)},
        {
          ...axis, size: 52, space: 28, incrs: TICK_STEPS, grid: {stroke: colour('line'), width: 1},
          values: (plot, ticks) => ticks.map(tick => this.#lines.length ? format(tick) : ''),
        },
      ],
      series: [{}, ...lines.map(line => {
        const stroke = colour(line.colour);
        // Dots, since a tenant that calls now and then has no neighbours to draw a line to.
        const points = {show: Boolean(dots), size: 3, fill: stroke};
        const gaps = (plot, series, first, last, found) => longGaps(plot, found, this.#outages);
        return {stroke, width: 1.75, fill: filled ? `${stroke}22` : undefined, points, ...(dots && {gaps})};
      })],
    };
  }

  /** The values under the pointer, or else the latest. */
  #showLegend(index) {
    const {format, absent, dots} = this.spec;
    this.legend.replaceChildren(...this.#lines.map(line => {
      const latest = dots ? line.values.findLast(value => value != null) : line.values.at(-1);
      const value = index == null ? latest : line.values[index];
      const swatch = element('i', '');
      swatch.style.background = colour(line.colour);
      return element('span', '', swatch, line.label, element('b', '', value == null ? absent : format(value)));
    }));
  }
}

const charts = CHARTS.map(spec => new Chart(spec));

export function showCharts(samples, now) {
  const from = Math.min(samples[0]?.at ?? now, now - LEAST_SPAN_MILLIS);
  charts.forEach(chart => chart.show(samples, [from, now]));
}
