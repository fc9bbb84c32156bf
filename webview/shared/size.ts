import { useLayoutEffect, useRef, useState } from "react";

/** Put `ref` on the element to measure. A hidden element keeps the size that it had. */
export function useSize<Target extends HTMLElement = HTMLDivElement>() {
  const ref = useRef<Target>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current!;
    const observer = new ResizeObserver(() => {
      const { clientWidth: width, clientHeight: height } = element;
      if (width > 0) setSize({ width, height });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
