/** Reading the CPU clock is a system call, which most turns are too short to need. */
const UNMETERED_MILLISECONDS = 50;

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
  private wallStart = 0;
  private cpuStart?: number;

  get milliseconds(): number {
    const wall = performance.now() - this.wallStart;
    if (wall < UNMETERED_MILLISECONDS) return this.banked + wall;
    const cpu = cpuMilliseconds();
    this.cpuStart ??= cpu - UNMETERED_MILLISECONDS;
    return this.banked + Math.min(wall, cpu - this.cpuStart);
  }

  /** Cheap while the answer is no. */
  hasPassed(milliseconds: number): boolean {
    const atMost = this.banked + performance.now() - this.wallStart;
    if (this.cpuStart !== undefined && atMost <= milliseconds) return false;
    return this.milliseconds > milliseconds;
  }

  start(fromMilliseconds = 0): void {
    this.banked = fromMilliseconds;
    this.wallStart = performance.now();
    this.cpuStart = undefined;
  }
}
