// Run it with `node spec/delivery.test.mjs`. It needs nothing installed.
import { deliveryFee } from '../src/delivery.mjs';

const EXAMPLES = [
  { title: 'a small order pays the standard fee', cents: 1200, grams: 900, fee: 490 },
  { title: 'one cent short of €50 still pays', cents: 4999, grams: 4000, fee: 490 },
  { title: 'exactly €50 is free', cents: 5000, grams: 4000, fee: 0 },
  { title: 'exactly 10 kg adds nothing', cents: 3000, grams: 10_000, fee: 490 },
  { title: 'part of a kilogram counts as a whole one', cents: 3000, grams: 10_200, fee: 540 },
  { title: 'a free delivery still pays for its weight', cents: 9000, grams: 14_000, fee: 200 },
];

for (const { title, fee: expected, ...order } of EXAMPLES) {
  const fee = deliveryFee(order);
  if (fee === expected) {
    console.log(`ok    ${title}`);
  } else {
    console.log(`FAIL  ${title}: expected ${expected} cents, got ${fee}`);
    process.exitCode = 1;
  }
}
