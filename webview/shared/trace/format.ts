/** With a true minus sign, and never "−0.00". */
export function fixed(value: number, digits: number): string {
  const text = Math.abs(value).toFixed(digits);
  return value < 0 && Number(text) !== 0 ? `−${text}` : text;
}

export const millimetres = (meters: number): string =>
  `${fixed(meters * 1000, Math.abs(meters) < 0.01 ? 1 : 0)} mm`;

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const fileName = (path: string): string => path.split(/[\\/]/).at(-1)!;
