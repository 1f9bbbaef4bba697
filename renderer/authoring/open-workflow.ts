import { currentStores } from '../documents/current.ts';
import { workflowFolder } from '../documents/workflows.ts';
import { navigate } from '../shell/route.ts';

/** Shows a workflow that has just come to be. The store may still know its slug as missing. */
export async function openWorkflow(slug: string): Promise<void> {
  await currentStores().documents.refresh(workflowFolder(slug));
  navigate(['workflows', slug]);
}
