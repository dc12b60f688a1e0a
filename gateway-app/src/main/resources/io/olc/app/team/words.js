const whole = new Intl.NumberFormat('en');
export const count = value => whole.format(Number(value));

/** Cut, not rounded, so that no more seems left than is; and what is above 0 never reads as 0. */
export function money(value, currency) {
  const digits = value === 0 || value >= 1
    ? {minimumFractionDigits: 2, maximumFractionDigits: 2}
    : {minimumSignificantDigits: 2, maximumSignificantDigits: 3};
  return `${new Intl.NumberFormat('en', {...digits, roundingMode: 'trunc'}).format(value)} ${currency ?? ''}`.trim();
}

const UNITS = [['day', 86_400, 2], ['hour', 3600, 2], ['minute', 60, 2], ['second', 1, 0]];
const plural = (number, unit) => `${number} ${unit}${number === 1 ? '' : 's'}`;

/** Roughly, such as "30 days". */
export function span(millis) {
  const seconds = Math.max(1, millis / 1000);
  const [unit, size] = UNITS.find(([, size, least]) => seconds >= size * least);
  return plural(Math.round(seconds / size), unit);
}

export const dayName = day =>
  new Date(`${day}T00:00Z`).toLocaleDateString('en-GB', {day: 'numeric', month: 'short', timeZone: 'UTC'});
