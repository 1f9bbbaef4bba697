import { currentStores } from '#renderer/shared/documents/current.ts';
import { workflowFolder } from '#renderer/shared/documents/workflows.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';

/** Shows a workflow that has just come to be. The store may still know its slug as missing. */
export async function openWorkflow(slug: string): Promise<void> {
  await currentStores().documents.refresh(workflowFolder(slug));
  navigate(['workflows', slug]);
}
