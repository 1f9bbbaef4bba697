/** A model's or a file's text, without the control characters that a terminal would act on. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, '');
}

/** The same for a whole result, which keeps its line ends and the red, green and yellow of its states. */
export function printableResult(text: string): string {
  // oxlint-disable-next-line no-control-regex -- finding controls is its purpose
  return text.replaceAll(/(\x1b\[3[1239]m|\r\n)|[^\P{Cc}\n\t]/gu, '$1');
}
