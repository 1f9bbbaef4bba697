import type { ReactNode } from 'react';
import type { ModelFacts, Prices } from '#core/workspace/settings/endpoint.ts';
import { Field } from '#renderer/shared/controls/field.tsx';
import { NumberInput } from '#renderer/shared/controls/input.tsx';
import { Row } from '#renderer/shared/controls/layout.tsx';

/** What is known of a model while it is being typed, when a price may still lack its other half. */
export interface FactsDraft {
  id: string;
  contextTokens?: number;
  prices?: Partial<Prices>;
}

const RATES = [
  ['input', 'Input'],
  ['output', 'Output'],
  ['cacheRead', 'Cache read'],
  ['cacheWrite', 'Cache write'],
] as const;

export function factsProblem({ id, contextTokens, prices = {} }: FactsDraft): string | undefined {
  const rates = Object.values(prices).filter((rate) => rate !== undefined);
  if (contextTokens !== undefined && !(Number.isInteger(contextTokens) && contextTokens > 0)) {
    return `The context window of ${id} must be a whole number above 0.`;
  }
  if (rates.some((rate) => rate < 0)) return `A price of ${id} is below 0.`;
  const lacksOne = rates.length > 0 && (prices.input === undefined || prices.output === undefined);
  return lacksOne ? `Give both the input and the output price of ${id}, or no prices.` : undefined;
}

export function toFacts({ prices: { input, output, ...cacheRates } = {}, ...facts }: FactsDraft): ModelFacts {
  return input === undefined || output === undefined ? facts : { ...facts, prices: { input, output, ...cacheRates } };
}

export function FactsFields({
  facts,
  onChange,
}: {
  facts: FactsDraft;
  onChange: (facts: FactsDraft) => void;
}): ReactNode {
  return (
    <>
      <Field
        label="Context window, in tokens"
        hint="A long conversation is shortened to fit. Leave it empty for a well-known model."
      >
        <NumberInput
          min={1}
          placeholder="Unknown"
          value={facts.contextTokens}
          onChange={(contextTokens) => onChange({ ...facts, contextTokens })}
        />
      </Field>
      <Field
        group
        label="US dollars per million tokens"
        hint="Well-known models have theirs built in. With no prices, a session with a spending cap stops."
      >
        <Row>
          {RATES.map(([rate, label]) => (
            <Field key={rate} label={label}>
              <NumberInput
                min={0}
                placeholder={rate.startsWith('cache') ? 'As input' : 'Unknown'}
                value={facts.prices?.[rate]}
                onChange={(value) => onChange({ ...facts, prices: { ...facts.prices, [rate]: value } })}
              />
            </Field>
          ))}
        </Row>
      </Field>
    </>
  );
}
