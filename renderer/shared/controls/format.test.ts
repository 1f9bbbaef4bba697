import { expect, it } from 'vitest';
import { formatBytes, formatCost, formatDuration, formatRelative, formatTokens } from './format.ts';

it('never shows an unknown figure as zero', () => {
  for (const format of [formatBytes, formatCost, formatDuration, formatTokens]) {
    expect([format(undefined), format(null), format(0).includes('0')]).toEqual(['—', '—', true]);
  }
});

it('moves to the next unit where rounding would reach it', () => {
  expect([999, 999.6, 59_960, 90_000, 3_600_000, 90_000_000].map(formatDuration)).toEqual([
    '999 ms',
    '1 s',
    '1 min',
    '1 min 30 s',
    '1 h',
    '1 d 1 h',
  ]);
  expect([999, 1500, 999_990].map(formatBytes)).toEqual(['999 B', '1.5 kB', '1 MB']);
  expect([0.00001, 0.0123, 1234.5].map(formatCost)).toEqual(['<$0.0001', '$0.0123', '$1,234.50']);
});

it('tells past from future', () => {
  expect([-5000, -300_000, 7_200_000].map((time) => formatRelative(time, 0))).toEqual([
    'just now',
    '5 min ago',
    'in 2 h',
  ]);
});
