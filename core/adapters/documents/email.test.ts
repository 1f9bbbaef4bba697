import { expect, it } from 'vitest';
import { readEmail } from './email.ts';

it('reads a table whose cell claims to span a vast number of columns and rows', async () => {
  const html = '<table><tr><td colspan="99999" ROWSPAN=9999>Sum</td><td>9</td></tr></table>';
  const [{ text }] = await readEmail(Buffer.from(`From: a@example.com\r\nContent-Type: text/html\r\n\r\n${html}`));
  expect(text).toMatch(/Sum +9/);
});
