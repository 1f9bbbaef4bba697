import type { ReactNode } from 'react';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { Copyable } from './copyable.tsx';

export function TokenDialog({ token, url, onClose }: { token: string; url?: string; onClose: () => void }): ReactNode {
  return (
    <Dialog
      title="Copy the webhook's token"
      description="It is shown only this once."
      onClose={onClose}
      footer={
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      }
    >
      <Field label="Token" hint="Send it in the header “Authorization: Bearer <token>”.">
        <Copyable text={token} label="Copy the token" />
      </Field>
      {url && (
        <Field label="Address" hint="POST a JSON body here, from a program on this computer.">
          <Copyable text={url} label="Copy the address" />
        </Field>
      )}
    </Dialog>
  );
}
