import type { Artifact, Eval, Project } from '../../declarations/model.ts';
import { graphFingerprint } from '../../project/describe.ts';

/** The whole project as an indented tree: children under their parents, each with its criteria, then the relations. */
export function describeGraph(project: Project): string {
  const artifacts = [...project.artifacts.values()];
  const children = new Set(artifacts.flatMap((artifact) => [...artifact.children.values()]));
  const tree = (artifact: Artifact | undefined): string[] => {
    if (!artifact) return [];
    const traits = [artifact.kind, artifact.basis && 'basis', `fingerprint: ${artifact.fingerprint.kind}`];
    const below = [...artifact.children.values()].flatMap((name) => tree(project.artifacts.get(name)));
    return [
      `${artifact.name} (${traits.filter(Boolean).join(', ')})`,
      ...indent([...artifact.evals.flatMap(criteriaOf), ...below]),
    ];
  };
  const relations = project.relations.map(
    ({ source, target, kind, evalId }) => `${source} -> ${target} (${kind}${evalId ? ` of ${evalId}` : ''})`,
  );
  return [
    `Graph fingerprint: ${graphFingerprint(project)}`,
    'Artifacts:',
    ...indent(artifacts.filter(({ name }) => !children.has(name)).flatMap(tree)),
    'Relations, from input to consumer:',
    ...indent(relations.length > 0 ? relations : ['none']),
  ].join('\n');
}

function criteriaOf({ id, title, profile, gate, payload, passSchema, failSchema }: Eval): string[] {
  const command = profile.kind === 'runtime' ? [profile.command, ...profile.args] : undefined;
  const criteria = Object.entries({ command, gate, ...payload, pass_schema: passSchema, fail_schema: failSchema });
  return [
    `eval ${id} (${profile.kind}): ${title}`,
    ...indent(criteria.flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${JSON.stringify(value)}`))),
  ];
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
