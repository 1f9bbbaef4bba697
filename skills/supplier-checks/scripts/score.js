/**
 * Score a supplier
 *
 * Gives points for each risk in the supplier's questionnaire. The last expression is the result.
 */
const { supplier, annual_spend: spend } = args.variables;
const file = await tools.readFile({ file_path: 'skills/supplier-checks/assets/questionnaires.json' });
const answers = new Map(Object.entries(JSON.parse(file))).get(supplier);
if (!answers) throw new Error(`There is no questionnaire from "${supplier}".`);

const findings = [
  { points: 3, applies: !answers.food_safety_certificate, finding: 'No food safety certificate' },
  { points: 2, applies: answers.recalls_in_five_years > 0, finding: 'A product recall in the last five years' },
  { points: 1, applies: answers.years_trading < 3, finding: 'Trading for less than three years' },
  { points: 1, applies: answers.liability_cover < spend * 5, finding: 'Liability cover under five times our spend' },
]
  .filter(({ applies }) => applies)
  .map(({ points, finding }) => ({ points, finding }));
const points = findings.reduce((sum, finding) => sum + finding.points, 0);

JSON.stringify({ points, risk: points >= 3 ? 'high' : 'low', findings, answers });
