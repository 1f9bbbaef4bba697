import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { AccountName, Park } from '#core/domain/session/parks.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { Card, Muted, Row, Stack } from '../controls/layout.tsx';
import { SchemaForm } from '../controls/schema-form/schema-form.tsx';
import { initialValue, schemaIssues } from '../controls/schema-form/schema.ts';
import { useIsPublished } from '../navigation/workspace.ts';
import { useSignIn } from './sign-in.tsx';

/** By request id. The form stands with the question, and the button that sends it with the choices. */
const useForms = create<Record<string, { values: JsonObject; wasTried?: boolean } | undefined>>(() => ({}));

/** What goes with a choice, or `false` when the form must be put right first, which it then shows. */
export function valuesFor(park: Park, to: string): JsonObject | undefined | false {
  const schema = park.kind === 'server-question' && to === 'accept' && park.ask.schema;
  if (!schema) return undefined;
  const values = useForms.getState()[park.id]?.values ?? initialValue(schema);
  useForms.setState({ [park.id]: { values, wasTried: true } });
  return Object.keys(schemaIssues(schema, values)).length === 0 && values;
}

/** What a request asks for besides a choice: a sign-in, a visit to a page, or a form. */
export function Errand({ detail: { park, workspace } }: { detail: RequestDetail }): ReactNode {
  const form = useForms((forms) => forms[park.id]);
  if (park.kind === 'sign-in') return <SignIn account={park.account} workspace={workspace} />;
  if (park.kind !== 'server-question') return null;
  const { server, schema, url } = park.ask;
  if (url) {
    return (
      <p style={{ overflowWrap: 'anywhere' }}>
        Open{' '}
        <a href={url} target="_blank" rel="noreferrer">
          {url}
        </a>
      </p>
    );
  }
  if (!schema || Object.keys(schema.properties ?? {}).length === 0) return null;
  const values = form?.values ?? initialValue(schema);
  return (
    <Card role="group" aria-label="The form">
      <Stack>
        <SchemaForm
          schema={schema}
          value={values}
          issues={form?.wasTried ? schemaIssues(schema, values) : undefined}
          onChange={(next) => useForms.setState({ [park.id]: { ...form, values: next } })}
        />
        <Muted>This goes to {server}, and stays in the session's record. Enter no password here.</Muted>
      </Stack>
    </Card>
  );
}

function SignIn({ account, workspace }: { account: AccountName; workspace: string }): ReactNode {
  const { button, notice } = useSignIn(account, workspace);
  // A sign-in here would stay on this server, which makes no call.
  if (useIsPublished())
    return (
      <Muted>
        Run <code>signalbox connections sign-in {account.name}</code> on each worker's machine.
      </Muted>
    );
  return (
    <>
      <Row>{button}</Row>
      {notice}
    </>
  );
}
