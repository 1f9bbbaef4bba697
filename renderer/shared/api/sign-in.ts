import { type ErrorData, fromErrorData } from '#core/domain/basics/errors.ts';

/** Posts to one of the sign-in routes of `serve`. A refusal throws a `SignalboxError`. */
export async function postToAuth<Answer>(path: string, body: object = {}): Promise<Answer> {
  const response = await fetch(`/auth/${path}`, { method: 'POST', body: JSON.stringify(body) });
  const answer = await response.json();
  if (response.ok) return answer;
  throw fromErrorData({ code: answer.code, message: answer.error } satisfies ErrorData);
}

/** Loads the page anew, so that nothing of the last person's stays in it. */
export function startOver(route: string): void {
  localStorage.removeItem('token');
  history.replaceState(null, '', `/${route.startsWith('#/') ? route : '#/'}`);
  location.reload();
}
