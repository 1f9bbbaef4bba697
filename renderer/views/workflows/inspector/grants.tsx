import { useState } from 'react';
import type { ReactNode } from 'react';
import type { Path } from '#core/domain/editing/edits.ts';
import { setField } from '#core/domain/editing/operations.ts';
import { HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import type { State, ToolEntry, Workflow } from '#core/domain/workflow/spec.ts';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { endsTyping, TextInput } from '#renderer/shared/controls/input.tsx';
import { Row } from '#renderer/shared/controls/layout.tsx';
import type { Option } from '#renderer/shared/controls/select.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { Switch } from '#renderer/shared/controls/toggle.tsx';
import { addAndShow, edit } from '../actions.ts';
import { useNoteHeldBack } from '../held-back.ts';
import { useChoices } from './choices.ts';
import { ChoiceField, Columns, PickField, TextField } from './fields.tsx';
import { Entry, Group, ListOf, pathOfEntry } from './groups.tsx';
import type { GroupProps } from './groups.tsx';
import { ListField } from './list-field.tsx';
import { McpServers } from './mcp-servers.tsx';
import { useField, useInspected } from './use-field.ts';

type Effect = 'allow' | 'forbid';

/** The workflow and each state grant and forbid in the same way, under keys that differ by a suffix. */
type Level = Workflow | State;

const baseOf = (level: Level): Path => ('kind' in level ? ['states', level.slug] : []);

function listPath(level: Level, list: 'tools' | 'skills' | 'mounts', effect: Effect): Path {
  return [...baseOf(level), list, 'kind' in level ? effect : `${effect}_always`];
}

function summaryOf({ allow, forbid }: Level['tools' | 'skills' | 'mounts']): string {
  return [allow.length > 0 && `${allow.length} granted`, forbid.length > 0 && `${forbid.length} forbidden`]
    .filter(Boolean)
    .join(', ');
}

/** Like any other field, a condition is written when it is left, with no button to forget. */
function ArgumentGuards({ path, entry }: { path: Path; entry: ToolEntry }): ReactNode {
  const field = useField(path);
  const [draft, setDraft] = useState({ name: '', glob: '', left: false });
  const [name, glob] = [draft.name.trim(), draft.glob.trim()];
  const isHeldBack = draft.left && name + glob !== '';
  useNoteHeldBack('Only with these arguments', isHeldBack);
  function add(): void {
    const globs = entry.args.find((guard) => guard.name === name)?.globs ?? [];
    const added =
      name && glob && field.apply({ op: 'set', path: [...path, name], value: [...new Set([...globs, glob])] });
    setDraft(added ? { name: '', glob: '', left: false } : { ...draft, left: true });
  }
  return (
    <ListOf path={path} label="Only with these arguments">
      {entry.args.map((guard) => (
        <ListField
          key={guard.name}
          path={[...path, guard.name]}
          label={`${guard.name} matches`}
          placeholder="Add a pattern"
        />
      ))}
      <div
        onBlur={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || add()}
        onKeyDown={(event) => endsTyping(event) && add()}
      >
        <Row gap={1}>
          <TextInput
            aria-label="Argument"
            placeholder="Argument"
            value={draft.name}
            onChange={(text) => setDraft({ ...draft, name: text, left: false })}
          />
          <TextInput
            aria-label="Pattern"
            placeholder="Pattern"
            value={draft.glob}
            onChange={(text) => setDraft({ ...draft, glob: text, left: false })}
          />
        </Row>
      </div>
      {isHeldBack && (
        <Banner tone="danger">
          {name && glob ? field.problem?.message : 'Not saved. A condition needs both an argument and a pattern.'}
        </Banner>
      )}
    </ListOf>
  );
}

function ToolList({ level, effect, tools }: { level: Level; effect: Effect; tools: readonly Option[] }): ReactNode {
  const { workflow } = useInspected();
  const path = listPath(level, 'tools', effect);
  const options =
    effect === 'allow' ? tools : [{ value: '*', label: 'Every tool', description: 'Narrow it by path next' }, ...tools];
  const { connections } = useChoices(workflow);
  const overConnections = new Map(connections.map((choice) => [`${HTTP_TOOL} via ${choice.value}`, choice]));
  const adding = effect === 'allow' ? 'Grant a tool' : 'Forbid a tool';
  // Under contract 3, losing the emptied list would hand every state the default tools.
  const keepsList = level === workflow && effect === 'allow' && workflow.contract === 3;
  return (
    <ListOf path={path} label={effect === 'allow' ? 'Granted' : 'Forbidden'}>
      {level.tools[effect].map((entry) => {
        const at = pathOfEntry(path, entry);
        const conditions = [
          ...(entry.connection ? [`via ${entry.connection}`] : []),
          ...(entry.paths ?? []),
          ...entry.args.map(({ name, globs }) => `${name}: ${globs.join(', ')}`),
        ];
        return (
          <Entry
            key={entry.field}
            path={at}
            title={entry.tool}
            detail={conditions.join('; ')}
            removal={keepsList ? [{ op: 'remove', path: at }] : undefined}
          >
            <PickField path={[...at, 'tool']} label="Tool" options={options} allowCustom />
            <ListField path={[...at, 'paths']} label="Only on these paths" placeholder="Add one like reports/**" />
            <ArgumentGuards path={[...at, 'args']} entry={entry} />
            <Columns>
              {entry.tool === HTTP_TOOL ? (
                <PickField path={[...at, 'connection']} label="Connection" options={connections} allowCustom />
              ) : (
                <TextField path={[...at, 'connection']} label="Via" />
              )}
              <TextField path={[...at, 'source']} label="Note" />
            </Columns>
          </Entry>
        );
      })}
      <Combobox
        aria-label={adding}
        placeholder={`${adding}…`}
        allowCustom
        options={[...Array.from(overConnections, ([value, { description }]) => ({ value, description })), ...options]}
        onChange={(tool) => {
          const connection = overConnections.get(tool)?.value;
          addAndShow(workflow, path, connection ? { tool: HTTP_TOOL, connection } : tool);
        }}
      />
    </ListOf>
  );
}

function ToolLists({ level }: { level: Level }): ReactNode {
  const { workflow } = useInspected();
  const { tools } = useChoices(workflow);
  const { allow, allowDeclared } = workflow.tools;
  return (
    <>
      {level === workflow && workflow.contract === 3 && (
        <Switch
          label="Replace the default tools"
          hint="States then have only the tools listed. Granting one here turns this on."
          checked={allowDeclared}
          disabled={allow.length > 0}
          onChange={(on) => edit(workflow.slug, setField(['tools', 'allow_always'], on ? [] : undefined))}
        />
      )}
      <ToolList level={level} effect="allow" tools={tools} />
      <ToolList level={level} effect="forbid" tools={tools} />
      <McpServers />
    </>
  );
}

function SkillLists({ level }: { level: Level }): ReactNode {
  const { skills } = useChoices(useInspected().workflow);
  const hint =
    skills.length === 0 ? 'A skill is a folder in skills/ with a SKILL.md. This workspace has none.' : undefined;
  return (
    <>
      <ListField
        path={listPath(level, 'skills', 'allow')}
        label="Granted"
        placeholder="Grant a skill"
        options={skills}
        hint={hint}
      />
      <ListField
        path={listPath(level, 'skills', 'forbid')}
        label="Forbidden"
        placeholder="Forbid a skill"
        options={skills}
      />
    </>
  );
}

const ACCESS = { 'As the workflow grants it': undefined, 'Read only': 'read', 'Read and write': 'read_write' };

function MountLists({ level }: { level: Level }): ReactNode {
  const { workflow } = useInspected();
  const { mounts } = useChoices(workflow);
  const path = listPath(level, 'mounts', 'allow');
  return (
    <>
      <ListOf path={path} label="Granted" hint="Folders are mounted in signalbox.toml.">
        {level.mounts.allow.map((entry) => {
          const at = pathOfEntry(path, entry);
          return (
            <Entry
              key={entry.field}
              path={at}
              title={entry.name}
              detail={entry.access && (entry.access === 'read' ? 'read only' : 'read and write')}
            >
              <PickField path={[...at, 'mount']} label="Folder" options={mounts} allowCustom />
              <ChoiceField path={[...at, 'access']} label="Access" choices={ACCESS} />
            </Entry>
          );
        })}
        <Combobox
          aria-label="Grant a folder"
          placeholder="Grant a folder…"
          allowCustom
          options={mounts}
          onChange={(name) => addAndShow(workflow, path, name)}
        />
      </ListOf>
      <ListField
        path={listPath(level, 'mounts', 'forbid')}
        label="Forbidden"
        placeholder="Forbid a folder"
        options={mounts}
      />
    </>
  );
}

export function GrantGroups({ level }: { level: Level }): ReactNode {
  function propsOf(key: 'tools' | 'skills' | 'mounts'): Omit<GroupProps, 'title' | 'children'> {
    const detail = summaryOf(level[key]);
    const applies = !('kind' in level) || level.kind !== 'human';
    return { path: baseOf(level), keys: [key], detail, startsOpen: detail !== '', applies };
  }
  const scope = 'kind' in level ? '' : ' in every state';
  return (
    <>
      <Group title={`Tools${scope}`} {...propsOf('tools')}>
        <ToolLists level={level} />
      </Group>
      <Group title={`Skills${scope}`} {...propsOf('skills')}>
        <SkillLists level={level} />
      </Group>
      <Group title={`Folders${scope}`} {...propsOf('mounts')}>
        <MountLists level={level} />
      </Group>
    </>
  );
}
