import { type ReactNode, useState } from 'react';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import type { CallSubject } from '#core/domain/session/parks.ts';
import { Combobox } from '../../controls/combobox.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { Field } from '../../controls/field.tsx';
import { SchemaForm } from '../../controls/schema-form/schema-form.tsx';
import { initialValue, schemaIssues } from '../../controls/schema-form/schema.ts';

interface ToolDialogProps {
  tools: readonly ToolDefinition[];
  onCall: (call: CallSubject) => void;
  onClose: () => void;
}

/** One of the tools that a model would be offered, with its arguments as a form. */
export function ToolDialog({ tools, onCall, onClose }: ToolDialogProps): ReactNode {
  const [tool, setTool] = useState<ToolDefinition>();
  const [args, setArgs] = useState<JsonObject>({});
  const [tried, setTried] = useState(false);
  const issues = tool && schemaIssues(tool.inputSchema, args);

  function choose(name: string): void {
    const chosen = tools.find((each) => each.name === name);
    setTool(chosen);
    setArgs(initialValue(chosen?.inputSchema ?? {}));
    setTried(false);
  }

  function submit(): void {
    setTried(true);
    if (tool && Object.keys(issues ?? {}).length === 0) onCall({ tool: tool.name, args });
  }

  return (
    <Dialog title="Call a tool" onClose={onClose} onSubmit={submit} action={{ label: 'Call', disabled: !tool }}>
      <Field label="Tool" hint={tool?.description}>
        <Combobox
          placeholder="Choose a tool…"
          value={tool?.name}
          options={tools.map(({ name, description }) => ({ value: name, description }))}
          onChange={choose}
        />
      </Field>
      {tool && (
        <SchemaForm
          key={tool.name}
          schema={tool.inputSchema}
          value={args}
          onChange={setArgs}
          issues={tried ? issues : undefined}
        />
      )}
    </Dialog>
  );
}
