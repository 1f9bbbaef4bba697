import type { DragEvent, ReactNode } from 'react';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { Tooltip } from '#renderer/shared/controls/tooltip.tsx';
import { RoleIcon } from '#renderer/shared/diagram/state-card.tsx';
import { ROLES } from '#renderer/shared/diagram/words.ts';
import type { Role } from '#renderer/shared/diagram/words.ts';
import styles from './canvas.module.css';

const DRAG_TYPE = 'application/x-signalbox-role';

export const ROLE_KEYS: Readonly<Record<Role, string>> = { agent: 'a', human: 'h', end: 'e', code: 's', grader: 'g' };

export function rolesOf({ contract }: Workflow): Role[] {
  return contract === 3 ? ['agent', 'human', 'code', 'grader', 'end'] : ['agent', 'human', 'end'];
}

export function carriesRole({ dataTransfer }: DragEvent): boolean {
  return dataTransfer.types.includes(DRAG_TYPE);
}

export function droppedRole({ dataTransfer }: DragEvent, workflow: Workflow): Role | undefined {
  return rolesOf(workflow).find((role) => role === dataTransfer.getData(DRAG_TYPE));
}

export function Palette({ roles, add }: { roles: readonly Role[]; add: (role: Role) => void }): ReactNode {
  return (
    <div className={styles.palette} data-crowded={roles.length > 3 || undefined} role="group" aria-label="Add a state">
      {roles.map((role) => (
        <Tooltip key={role} content={`${ROLES[role].about} Drag it in, or click.`} keys={ROLE_KEYS[role]}>
          <button
            type="button"
            aria-label={`Add ${ROLES[role].name.toLowerCase()} state`}
            draggable
            onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAG_TYPE, role)}
            onClick={() => add(role)}
          >
            <RoleIcon role={role} />
            <span>{ROLES[role].name}</span>
          </button>
        </Tooltip>
      ))}
    </div>
  );
}
