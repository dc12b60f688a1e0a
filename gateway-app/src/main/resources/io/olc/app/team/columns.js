import {element} from './view.js';

const STEPS = {ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity};

/** A column chart. The pointer or the arrow keys choose the column whose figure is read out. */
export class Columns {
  #points = [];
  #chosen = null;
  #readout = element('p', 'readout');
  #top = element('p', 'muted');
  #plot = element('div', 'columns');
  #axis = element('div', 'foot muted');

  constructor(parent, name) {
    Object.assign(this.#plot, {tabIndex: 0, role: 'slider', ariaLabel: name, ariaValueMin: 0});
    this.#plot.addEventListener('keydown', event => {
      if (!(event.key in STEPS)) return;
      event.preventDefault();
      this.#choose(this.#index() + STEPS[event.key]);
    });
    for (const type of ['pointermove', 'pointerdown']) {
      this.#plot.addEventListener(type, event => {
        const {left, width} = this.#plot.getBoundingClientRect();
        this.#choose(Math.floor(this.#points.length * (event.clientX - left) / width));
      });
    }
    parent.append(this.#readout, this.#top, this.#plot, this.#axis);
  }

  /** Each point has a label and a value. */
  show(points, format) {
    if (points.length !== this.#points.length) this.#chosen = null;
    this.#points = points.map(point => ({...point, text: format(point.value)}));
    const most = Math.max(...points.map(point => point.value));
    this.#top.textContent = most ? format(most) : 'None';
    this.#plot.ariaValueMax = points.length - 1;
    this.#plot.replaceChildren(...points.map(point => {
      const column = element('i', '');
      column.style.height = point.value ? `max(2px, ${100 * point.value / most}%)` : '0';
      return element('div', '', column);
    }));
    const ends = new Set([points[0].label, points.at(-1).label]);
    this.#axis.replaceChildren(...[...ends].map(label => element('span', '', label)));
    this.#mark();
  }

  #index() {
    return this.#chosen ?? this.#points.length - 1;
  }

  #choose(index) {
    this.#chosen = Math.max(0, Math.min(this.#points.length - 1, index));
    this.#mark();
  }

  #mark() {
    const index = this.#index();
    const {label, text} = this.#points[index];
    [...this.#plot.children].forEach((column, i) => column.classList.toggle('chosen', i === index));
    this.#readout.replaceChildren(`${label}: `, element('b', '', text));
    Object.assign(this.#plot, {ariaValueNow: index, ariaValueText: `${label}: ${text}`});
  }
}
