import { hrefOf } from '../navigation/route.ts';

// `workspace` is for links from views that span workspaces.

export function artifactHref(name: string, workspace?: string): string {
  return hrefOf(['artifacts'], { artifact: name, workspace });
}

export function runHref(runId: string, workspace?: string): string {
  return hrefOf(['artifacts', 'runs', runId], { workspace });
}

export function requestHref(requestId: string, workspace?: string): string {
  const runId = requestId.slice(0, requestId.lastIndexOf('-'));
  return hrefOf(['artifacts', 'runs', runId], { request: requestId, workspace });
}

export function declarationHref(file: string): string {
  return hrefOf(['artifacts', 'edit'], { file });
}

/** The Artifact of an eval id. */
export function targetOf(evalId: string): string {
  return evalId.slice(0, evalId.indexOf('/'));
}
