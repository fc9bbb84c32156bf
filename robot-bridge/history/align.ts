/** The most cells that are scored. Beyond it, only a band along the diagonal is. */
const MAX_CELLS = 6_000_000;

const [PAIR, LEFT, RIGHT] = [0, 1, 2];

export type Pairing = [left: number | undefined, right: number | undefined];

/**
 * Needleman–Wunsch with free gaps: the pairing in order with the highest total `score`.
 * Items that score 0 are never paired. Of equal pairings, the earliest wins.
 */
export function align(
  leftCount: number,
  rightCount: number,
  score: (left: number, right: number) => number,
): Pairing[] {
  const reach = Math.max(64, Math.floor(MAX_CELLS / 2 / (leftCount + 1)));
  const diagonal = (row: number) => (row * rightCount) / Math.max(1, leftCount);
  const firstOf = (row: number) => Math.max(0, Math.floor(diagonal(row)) - reach);
  const lastOf = (row: number) => Math.min(rightCount - 1, Math.ceil(diagonal(row + 1)) + reach);

  // best[column] is the highest total for the items from this row and that column on.
  const best = new Float64Array(rightCount + 1);
  const moves: Uint8Array[] = [];
  for (let row = leftCount - 1; row >= 0; row--) {
    const [first, last] = [firstOf(row), lastOf(row)];
    const rowMoves = (moves[row] = new Uint8Array(last - first + 1));
    let belowRight = best[last + 1]!;
    for (let column = last; column >= first; column--) {
      const gain = score(row, column);
      const [below, right] = [best[column]!, best[column + 1]!];
      const paired = gain > 0 ? gain + belowRight : -1;
      const top = Math.max(paired, below, right);
      rowMoves[column - first] = top === paired ? PAIR : top === below ? LEFT : RIGHT;
      best[column] = top;
      belowRight = below;
    }
    // Left of the band, the way on leads into it.
    best.fill(best[first]!, firstOf(Math.max(0, row - 1)), first);
  }

  const pairs: Pairing[] = [];
  for (let row = 0, column = 0; row < leftCount || column < rightCount;) {
    const isBehind = row === leftCount || column < firstOf(row);
    const move = isBehind ? RIGHT : (moves[row]![column - firstOf(row)] ?? LEFT);
    pairs.push([move === RIGHT ? undefined : row++, move === LEFT ? undefined : column++]);
  }
  return pairs;
}
