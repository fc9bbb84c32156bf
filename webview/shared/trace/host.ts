import { useCallback, useEffect, useEffectEvent, useState } from "react";
import type { FromTracePage, ToTracePage } from "../../../extension/protocol/viewer";
import { connectHost } from "../host";

export const host = connectHost<ToTracePage, FromTracePage, Record<string, unknown>>();

export function useMessage<Type extends ToTracePage["type"]>(
  type: Type,
  listener: (message: Extract<ToTracePage, { type: Type }>) => void,
): void {
  const receive = useEffectEvent(listener);
  useEffect(
    () => host.listen((message) => message.type === type && receive(message as never)),
    [type],
  );
}

/** State that outlasts the page, when it is hidden or the window is reloaded. */
export function useSaved<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => (host.restore()?.[key] ?? initial) as Value);
  const save = useCallback(
    (next: Value) => {
      host.save({ ...host.restore(), [key]: next });
      setValue(next);
    },
    [key],
  );
  return [value, save];
}
