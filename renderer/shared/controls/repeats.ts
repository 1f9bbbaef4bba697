const ACTS = 'button, [role=menuitem]';
const MAY_REPEAT = '[data-repeats], [aria-pressed], [aria-expanded], [aria-checked], [role=tab], .monaco-editor *';

/**
 * Drops the second click of a double click, and the repeats of a held Enter, on anything that acts. By then another
 * button may lie under the pointer, such as the next item's Approve. Toggles are spared, as is `data-repeats`.
 */
export function dropRepeatedPress(event: MouseEvent | KeyboardEvent): void {
  const isRepeat = 'key' in event ? event.repeat && event.key === 'Enter' : event.detail > 1;
  const control = isRepeat && event.target instanceof Element && event.target.closest(ACTS);
  if (!control || control.matches(MAY_REPEAT)) return;
  event.preventDefault();
  event.stopPropagation();
}
