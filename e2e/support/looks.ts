import { AxeBuilder } from '@axe-core/playwright';
import { expect } from '@playwright/test';
import { REPOSITORY } from './hosts.ts';

async function inBothSchemes(page, look) {
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(() => document.fonts.ready.then(() => new Promise(requestAnimationFrame)));
    await look(colorScheme);
  }
}

/** Fails on each serious or critical finding of axe, in light and dark. */
export function expectAccessible(page) {
  return inBothSchemes(page, async (scheme) => {
    // Legacy mode needs no second page, which the desktop app would refuse to open.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
    // The schemes differ only in their colours.
    if (scheme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block']);
    const { violations } = await axe.analyze();
    const findings = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)}\n${node.failureSummary}`));
    expect(findings, `axe, in the ${scheme} scheme`).toEqual([]);
  });
}

/** Writes `<name>-light.png` and `<name>-dark.png` to `test-results/screenshots`, or to `folder`. */
export function screenshots(page, name, folder = `${REPOSITORY}test-results/screenshots`) {
  return inBothSchemes(page, (scheme) =>
    page.screenshot({ path: `${folder}/${name}-${scheme}.png`, animations: 'disabled' }),
  );
}
