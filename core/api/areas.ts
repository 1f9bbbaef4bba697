// oxlint-disable typescript/explicit-module-boundary-types -- the contract is inferred from these types
/** The API's areas. Each loads on first use, so a command pays only for the methods that it calls. */
export const areas = {
  app: () => import('./areas/app.ts'),
  workspaces: () => import('./areas/workspaces.ts'),
  workflows: () => import('./areas/workflows.ts'),
  documents: () => import('./areas/documents.ts'),
  authoring: () => import('./areas/authoring.ts'),
  sessions: () => import('./areas/sessions.ts'),
  programs: () => import('./areas/programs.ts'),
  debug: () => import('./areas/debug.ts'),
  archive: () => import('./areas/archive.ts'),
  inbox: () => import('./areas/inbox.ts'),
  cases: () => import('./areas/cases.ts'),
  models: () => import('./areas/models.ts'),
  mcp: () => import('./areas/mcp.ts'),
  connections: () => import('./areas/connections.ts'),
  automation: () => import('./areas/automation.ts'),
  artifacts: () => import('./areas/artifacts.ts'),
  runs: () => import('./areas/runs.ts'),
  reviews: () => import('./areas/reviews.ts'),
  people: () => import('./areas/people.ts'),
  transfers: () => import('./areas/transfers.ts'),
};
