function cpuMilliseconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Time spent computing: the lesser of the wall clock and the process's CPU time, so that neither
 * a loaded machine nor this process's other threads count alone. Node 20 has no thread clock.
 */
export class Stopwatch {
  private banked = 0;
  private since?: { wall: number; cpu: number };

  get milliseconds(): number {
    if (!this.since) return this.banked;
    const { wall, cpu } = this.since;
    return this.banked + Math.min(performance.now() - wall, cpuMilliseconds() - cpu);
  }

  /** Cheap while the answer is no. */
  hasPassed(milliseconds: number): boolean {
    const wall = this.since ? performance.now() - this.since.wall : 0;
    return this.banked + wall > milliseconds && this.milliseconds > milliseconds;
  }

  start(fromMilliseconds = 0): void {
    this.banked = fromMilliseconds;
    this.since = { wall: performance.now(), cpu: cpuMilliseconds() };
  }
}
