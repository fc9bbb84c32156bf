const PATHS = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4.5 4.5l7 7m0-7l-7 7",
  chevron: "M6.5 4.5L10 8l-3.5 3.5",
  send: "M8 13V3.5M4 7l4-4 4 4",
  stop: "M4.5 4.5h7v7h-7z",
  gripper: "M8 1v3M3 4h10M3 4v7l1.5 2.5M13 4v7l-1.5 2.5M6.2 10.4h3.6V14H6.2z",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
