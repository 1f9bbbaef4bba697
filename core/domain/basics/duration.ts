const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** `90s`, `30m`, `1.5h`, `1d` or `2w`, in milliseconds. Anything else is `NaN`. */
export function durationMs(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,6}(?:\.\d+)?) ?([smhdw])$/.exec(text) ?? [];
  return Number(amount) * (UNIT_SECONDS[unit] ?? NaN) * 1000;
}
