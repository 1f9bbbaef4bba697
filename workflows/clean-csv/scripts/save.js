/**
 * Save the clean copy
 *
 * The inspection left a copy for each of the two ends, named after its state.
 */
export default async function save({ state, variables, tools }) {
  const result = await tools.copyFile({ source: `scratchpad/${state}.csv`, destination: 'clean.csv', overwrite: true });
  if (result.startsWith('Error')) throw new Error(result);

  const kept = variables.rows - (state === 'save-unflagged' ? variables.flagged : 0);
  await tools.archmax_add_message({
    text: `Saved ${kept} of ${variables.rows} rows as clean.csv in the session's files. scratchpad/report.md lists the changes.`,
  });
}
