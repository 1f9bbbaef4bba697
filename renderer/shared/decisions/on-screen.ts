const shown: string[] = [];

/** Notes that a request is in front of the user, until the function that it returns is called. */
export function showing(request: string): () => void {
  shown.push(request);
  return () => void shown.splice(shown.indexOf(request), 1);
}

export function isShowing(request: string | undefined): boolean {
  return shown.some((each) => each === request);
}
