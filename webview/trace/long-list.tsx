import { useEffect, useState, type HTMLAttributes, type ReactNode } from "react";
import { useSize } from "../shared/size";

/** Rows are fetched in blocks of this many, so that a little scrolling asks for nothing. */
const BLOCK_ROWS = 25;
const MAX_ROWS = 500;

export interface RowRange {
  from: number;
  count: number;
}

export const useRowRange = () => useState<RowRange>({ from: 0, count: 4 * BLOCK_ROWS });

interface Props extends HTMLAttributes<HTMLDivElement> {
  rowPixels: number;
  total: number;
  /** The row that `children` start at. */
  from: number;
  /** Scrolled into view when it changes. */
  reveal: number | undefined;
  /** Asks for the rows in view, with a block to spare at each end. */
  onRange(range: RowRange): void;
  children: ReactNode;
}

/** Scrolls like a list of `total` rows, and holds only those near the view. */
export function LongList({ rowPixels, total, from, reveal, onRange, children, ...list }: Props) {
  const { ref, height } = useSize();
  const [block, setBlock] = useState(0);
  const blocks = Math.max(1, Math.ceil(height / rowPixels / BLOCK_ROWS)) + 3;
  useEffect(() => {
    const count = Math.min(MAX_ROWS, blocks * BLOCK_ROWS);
    onRange({ from: Math.max(0, block - 1) * BLOCK_ROWS, count });
  }, [block, blocks, onRange]);

  const isReachable = reveal !== undefined && reveal < total && height > 0;
  useEffect(() => {
    if (!isReachable) return;
    const top = reveal * rowPixels;
    const margin = Math.min(rowPixels, (height - rowPixels) / 2);
    const least = top + rowPixels + margin - height;
    ref.current!.scrollTop = Math.min(Math.max(ref.current!.scrollTop, least), top - margin);
  }, [reveal, isReachable]);

  return (
    <div
      {...list}
      ref={ref}
      tabIndex={0}
      onScroll={({ currentTarget }) =>
        setBlock(Math.floor(currentTarget.scrollTop / rowPixels / BLOCK_ROWS))
      }
    >
      <div style={{ height: total * rowPixels, paddingTop: Math.min(from, total) * rowPixels }}>
        {children}
      </div>
    </div>
  );
}
