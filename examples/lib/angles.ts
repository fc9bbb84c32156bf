/** Among `angle` and its turns by whole steps, the one nearest to `near`. */
export const snap = (angle: number, step: number, near: number) =>
  angle + step * Math.round((near - angle) / step);
