import { create } from 'zustand';
import type { ApiCaller } from '#core/api/contract.ts';
import { fromErrorData } from '#core/domain/basics/errors.ts';
import { transport } from './transport.ts';

/** The id of the workspace that this window shows. The shell sets it. */
export const useWorkspaceId = create<string | undefined>(() => undefined);

/** Calls the core, in this window's workspace unless another is named. A failure throws a `SignalboxError`. */
export const call: ApiCaller = async (method, input, workspace = useWorkspaceId.getState()) => {
  const response = await transport.call({ method, input, workspace });
  if (!response.ok) throw fromErrorData(response.error);
  return response.output as never;
};
