import type { ReactNode } from 'react';
import { CopyButton } from '#renderer/shared/controls/button.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Row } from '#renderer/shared/controls/layout.tsx';

export function Copyable({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <Row>
      <TextInput mono readOnly value={text} />
      <CopyButton text={text} label={label} />
    </Row>
  );
}
