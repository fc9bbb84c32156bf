export interface Stretch {
  fromSeconds: number;
  toSeconds: number;
}

const MIN_SECONDS = 0.1;

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

/** A growing run's axis grows in steps, so that it does not crawl. */
export function wholeRun(durationSeconds: number, isGrowing: boolean): Stretch {
  const seconds = Math.max(durationSeconds, MIN_SECONDS);
  const roomy = 10 * 1.5 ** Math.max(0, Math.ceil(Math.log(seconds / 10) / Math.log(1.5)));
  return { fromSeconds: 0, toSeconds: isGrowing ? roomy : seconds };
}

/** A stretch of that length from that time, kept inside the run. Undefined is all of it. */
export function within(whole: Stretch, from: number, length: number): Stretch | undefined {
  if (length >= whole.toSeconds) return undefined;
  const seconds = Math.max(length, MIN_SECONDS);
  const fromSeconds = clamp(from, 0, whole.toSeconds - seconds);
  return { fromSeconds, toSeconds: fromSeconds + seconds };
}

export const lengthOf = ({ fromSeconds, toSeconds }: Stretch): number => toSeconds - fromSeconds;

/** Scales a stretch about a time that stays where it is. */
export function zoomed(whole: Stretch, view: Stretch, about: number, factor: number) {
  const scale = Math.max(factor, MIN_SECONDS / lengthOf(view));
  return within(whole, about - (about - view.fromSeconds) * scale, lengthOf(view) * scale);
}

/** The same stretch, or one as long that has the time in its middle. */
export const showing = (whole: Stretch, view: Stretch, seconds: number): Stretch | undefined =>
  seconds >= view.fromSeconds && seconds <= view.toSeconds
    ? view
    : within(whole, seconds - lengthOf(view) / 2, lengthOf(view));
