import type { Json } from '#core/domain/basics/json.ts';
import { followField } from '#core/domain/editing/locate.ts';
import type { Session } from '#core/domain/session/session.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { call } from '../api/call.ts';
import { toast } from '../controls/toast.tsx';
import { currentStores } from '../documents/current.ts';
import { type Place, revealInText } from '../documents/text-pane.ts';

/** Shows a place in the text that a session ran on, where it is now. The file may have been edited since. */
export async function revealAsEdited({ workflow, pinned }: Session, file: string, place?: Place): Promise<void> {
  if (typeof place !== 'string' || file !== workflowFile(workflow) || !pinned) return revealInText(file, place);
  const sources = await call('debug.sources', { workflow, hash: pinned.sources });
  const { text } = await currentStores().documents.open(file);
  const valueOf = (yaml = ''): Json | undefined => readYaml(yaml, file).value;
  const path = followField(valueOf(sources[file]), valueOf(text), place.split('.'));
  revealInText(file, path?.join('.'));
  if (!path) toast.info('That setting has been changed or removed since this session ran.');
}
