import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { Guarantee } from '#core/domain/guarantees/table.ts';
import { describeGuarantee } from '#core/domain/guarantees/words.ts';
import type { RouteStep } from '#core/domain/proof/graph.ts';
import { type Proof, prove } from '#core/domain/proof/prove.ts';
import { describeStep } from '#core/domain/proof/words.ts';
import { error, pointAt, warning, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { findWorkflow, unknownWorkflow } from '#core/workspace/catalog/workflows.ts';
import { CONFIG_FILE, configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Project, projectOf } from './project.ts';

export type PlacedStep = RouteStep & { text: string; file?: string; line?: number };

export interface GuaranteeResult {
  guarantee: Guarantee;
  text: string;
  /** In `signalbox.toml`. */
  line: number;
  status: Proof['status'];
  message?: string;
  route?: PlacedStep[];
}

/** The guarantees of one workflow, or of all, each with its proof. */
export async function proveInWorkspace(workspace: Workspace, slug?: string): Promise<GuaranteeResult[]> {
  // A file with errors has no guarantees, which must not pass for all of them holding.
  await configOf(workspace);
  if (slug !== undefined && !findWorkflow(workspace, slug)) throw unknownWorkflow(workspace, slug);
  return proveProject(await projectOf(workspace), slug);
}

/** A guarantee of a workflow that is not there goes with any `slug`, since that may be what it meant. */
export async function proveProject(project: Project, slug?: string): Promise<GuaranteeResult[]> {
  const { guarantees, slugs } = project;
  const asked = guarantees.filter(({ workflow }) => workflow === (slug ?? workflow) || !slugs.includes(workflow));
  if (asked.length === 0) return [];
  const proofs = [...Map.groupBy(asked, ({ workflow }) => workflow)].flatMap(([name, own]) => {
    const workflow = project.workflow(name);
    const message = slugs.includes(name)
      ? `${workflowFile(name)} does not load.`
      : `There is no workflow "${name}".${didYouMean(name, slugs)}`;
    const proved = workflow && prove(project, workflow, own);
    return own.map((guarantee, index): [Guarantee, Proof] => [
      guarantee,
      proved?.[index] ?? { status: 'invalid', key: 'workflow', message },
    ]);
  });
  const { locateProblems } = await import('#core/domain/basics/toml.ts');
  const places = locateProblems(
    CONFIG_FILE,
    project.read(CONFIG_FILE) ?? '',
    proofs.map(([guarantee, proof]) => ({
      path: ['guarantees', guarantees.indexOf(guarantee), ...('key' in proof && proof.key ? [proof.key] : [])],
      message: '',
    })),
  );
  return proofs.map(([guarantee, proof], index) => ({
    guarantee,
    text: describeGuarantee(guarantee),
    line: places[index]!.line,
    status: proof.status,
    ...('route' in proof ? { route: placed(project, proof.route) } : { message: proof.message }),
  }));
}

export function placed(project: Project, route: readonly RouteStep[]): PlacedStep[] {
  return route.map((step) => ({
    ...step,
    text: describeStep(step),
    ...(step.field && {
      file: workflowFile(step.workflow),
      line: project.parsed(step.workflow)?.locate(step.field, 'key').line,
    }),
  }));
}

/** A route shows at the workflow's own last part in it. All else is a matter for `signalbox.toml`. */
export async function guaranteeDiagnostics(project: Project, slug: string): Promise<Diagnostic[]> {
  const { workflow, place } = project.parsed(slug) ?? {};
  if (!workflow || !place) return [];
  return (await proveProject(project, slug)).flatMap(({ guarantee, text, line, status, message, route }) => {
    if (!route) {
      const isError = status === 'invalid' && guarantee.workflow === slug;
      const position = { file: CONFIG_FILE, ...pointAt({ line, column: 1 }) };
      return message ? { ...(isError ? error : warning)('guarantees', message), ...position } : [];
    }
    const field = route.findLast((step) => step.workflow === slug && step.field)?.field ?? '';
    const way = (route.length > 7 ? [route[0]!, { text: '…' }, ...route.slice(-5)] : route).map((step) => step.text);
    const subject = `the guarantee at ${CONFIG_FILE}:${line} (${text})`;
    const doubt = route.find((step) => step.doubt)?.doubt;
    const finding = doubt
      ? warning(field, `This leaves ${subject} not proved, since ${doubt}.`)
      : error(field, `This breaks ${subject}. ${way.join('. ').replace('….', '…')}.`);
    const moves = route.flatMap(({ workflow: owner, state, to = state }) =>
      owner === slug ? { from: state, to } : [],
    );
    return place({ ...finding, route: moves }, 'key');
  });
}
