import {
  hashKey,
  useMutation as useLibraryMutation,
  useQuery as useLibraryQuery,
  type UseMutationOptions,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';
import type { InputOf, MethodName, OutputOf } from '#core/api/contract.ts';
import type { CoreEvent, Topic } from '#core/platform/events.ts';
import { toast } from '../controls/toast.tsx';
import { call, useWorkspaceId } from './call.ts';
import { transport } from './transport.ts';
import type { Watch } from './watch.ts';

interface QueryOptions {
  /** It is fetched again when one of these changes. With none, it is fetched on each mount. */
  topics?: readonly Topic[];
  /** Narrows the topics to one session id, Run id, or workspace-relative file or folder. */
  key?: string;
  /** The workspace to ask. The default is this window's. */
  workspace?: string;
  /** For an answer that spans workspaces, such as the inbox: changes in any of them count. */
  everyWorkspace?: boolean;
  enabled?: boolean;
  /** Shows the last answer while a new input loads, as a search wants. */
  keepPrevious?: boolean;
}

/** The live answer of a method: `useQuery('sessions.get', { id }, { topics: ['sessions'], key: id })`. */
export function useQuery<Name extends MethodName>(
  method: Name,
  input: InputOf<Name>,
  { topics = [], key, everyWorkspace, enabled, keepPrevious, ...options }: QueryOptions = {},
): UseQueryResult<OutputOf<Name>> {
  const workspace = useWorkspaceId((current) => options.workspace ?? current);
  const watch: Watch = { topics, key, workspace: everyWorkspace ? undefined : workspace };
  return useLibraryQuery<OutputOf<Name>>({
    queryKey: [method, input, watch],
    // The library refuses `undefined` as an answer.
    queryFn: async () => ((await call(method, input, workspace)) ?? null) as OutputOf<Name>,
    meta: { watch },
    staleTime: topics.length > 0 ? Infinity : 0,
    enabled,
    placeholderData: keepPrevious ? (previous) => previous as never : undefined,
  });
}

/**
 * The library's mutation, except that it drops a repeat of what is still under way. `isPending` reaches the screen a
 * moment after the first click, which is too late for the second click of a double click.
 */
export function useAction<Output, Input = void>(
  options: UseMutationOptions<Output, Error, Input>,
): UseMutationResult<Output, Error, Input> {
  const [underWay] = useState(() => new Set<string>());
  const mutation = useLibraryMutation({ ...options, onSettled: (_, __, input) => underWay.delete(hashKey([input])) });
  const mutate: typeof mutation.mutate = (...given) => {
    const key = hashKey([given[0]]);
    if (underWay.has(key)) return;
    underWay.add(key);
    mutation.mutate(...given);
  };
  return { ...mutation, mutate };
}

interface MutationOptions<Name extends MethodName> {
  workspace?: string;
  onSuccess?: (output: OutputOf<Name>, input: InputOf<Name>) => void;
  /** Replaces the toast, for a form that shows `mutation.error` in place. */
  onError?: (error: Error) => void;
}

/** An action: `const save = useMutation('documents.save')`, then `save.mutate(input)`. A failure shows as a toast. */
export function useMutation<Name extends MethodName>(
  method: Name,
  { workspace, onSuccess, onError = toast.error }: MutationOptions<Name> = {},
): UseMutationResult<OutputOf<Name>, Error, InputOf<Name>> {
  return useAction({
    mutationFn: (input: InputOf<Name>) => call(method, input, workspace),
    onSuccess,
    onError: (error) => onError(error),
  });
}

/** Hears the core's events of one type, from every workspace, while the component is mounted. */
export function useCoreEvent<Type extends CoreEvent['type']>(
  type: Type,
  listener: (event: Extract<CoreEvent, { type: Type }>) => void,
): void {
  const hear = useEffectEvent(listener);
  useEffect(
    () => transport.subscribe((event) => event.type === type && hear(event as Extract<CoreEvent, { type: Type }>)),
    [type],
  );
}
