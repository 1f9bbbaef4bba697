/**
 * Check the sums
 *
 * Sends the review back to the agent unless its lines add up to the recommended amount, and none of them pays for
 * more than was received.
 */
export default async function checkSums({ variables, tools }) {
  const [review, table] = await Promise.all(
    ['review.md', 'lines.csv'].map((name) => tools.readFile({ file_path: `scratchpad/${name}` })),
  );
  if (review.startsWith('Error') || table.startsWith('Error')) {
    return correct('Write scratchpad/review.md and scratchpad/lines.csv first.');
  }

  const [columns, ...rows] = table
    .trim()
    .split(/\r?\n/)
    .map((row) => row.split(','));
  const lines = rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));

  let total = 0;
  for (const { sku, received, billed_price: price, payable } of lines) {
    const most = cents(received * price);
    if (Number.isNaN(most + cents(payable))) return correct(`The line for ${sku} lacks a number.`);
    if (cents(payable) > most) return correct(`${sku} pays ${payable}, but only ${euros(most)} of it was received.`);
    total += cents(payable);
  }
  console.log(`${lines.length} lines add up to ${euros(total)}.`);

  return total === cents(variables.payable)
    ? ok('The sums are right.')
    : correct(`The lines add up to ${euros(total)}, but payable is ${variables.payable}.`);
}

const cents = (amount) => Math.round(Number(amount) * 100);
const euros = (amount) => (amount / 100).toFixed(2);
