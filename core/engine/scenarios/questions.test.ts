import { expect, it } from 'vitest';
import { advance, edges, scenario, START } from '../testing/scenario.ts';

const asking = (review) => ({
  states: {
    draft: { ...START, transitions: edges('review') },
    review: { type: 'human', transitions: edges('done'), ...review },
    done: {},
  },
});

it("fills a human state's instructions and evidence in from the variables", async () => {
  const spec = asking({
    instructions: 'Pay ${{amount}} to ${{payee.name}}? ${{note}} $${{amount}}',
    evidence: ['${{invoice}}', '${{more}}', '${{outside}}', '${{none}}'],
  });
  const { send, events } = await scenario(spec, [advance('review'), 'Parked.']);
  const { pending } = await send({
    variables: { amount: 12.5, payee: { name: 'Ada' }, more: ['a.md', 'b.md'], outside: '../x' },
    files: { invoice: { name: 'bill.txt', base64: btoa('12.50') } },
  });
  expect(pending.instructions).toBe('Pay 12.5 to Ada? (note is not set) ${{amount}}');
  expect(pending.evidence).toEqual(['scratchpad/attachments/bill.txt', 'a.md', 'b.md', '${{outside}}', '${{none}}']);
  expect(events('park.opened')[0].park.evidence[0].bytes).toBe(5);
});

it('says why the agent could not answer a question, and announces a park without that', async () => {
  const refused = { status: 401, message: 'Bad key.' };
  const { send, settle } = await scenario(asking(), [advance('review'), refused, refused]);
  expect((await send()).reply).toBe('This is waiting for a decision at "review".');
  expect((await settle('sessions.reply', { message: 'Why?' })).reply).toMatch(/could not answer\. .*401/s);
});
