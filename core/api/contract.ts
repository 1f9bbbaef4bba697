import type * as z from 'zod';
import type { ErrorData } from '#core/domain/basics/errors.ts';
import type { CoreEvent } from '#core/platform/events.ts';
import type { areas } from './areas.ts';
import type { Method } from './requests/method.ts';

type Area = keyof typeof areas;
type MethodsOf<A extends Area> = Awaited<ReturnType<(typeof areas)[A]>>['methods'];
type MethodAt<Name> = Name extends `${infer A extends Area}.${infer Key}`
  ? MethodsOf<A>[Key & keyof MethodsOf<A>]
  : never;

/** `area.method`, for every method of every area. */
export type MethodName = { [A in Area]: `${A}.${keyof MethodsOf<A> & string}` }[Area];
export type InputOf<Name extends MethodName> = MethodAt<Name> extends { input: infer I } ? z.input<I> : never;
export type OutputOf<Name extends MethodName> = MethodAt<Name> extends Method<z.core.$ZodType, infer O> ? O : never;

export type ApiCaller = <Name extends MethodName>(
  method: Name,
  input: InputOf<Name>,
  workspace?: string,
) => Promise<OutputOf<Name>>;

export interface ApiRequest {
  method: string;
  input: unknown;
  /** A workspace id. Every method that works on a workspace needs it. */
  workspace?: string;
}

export type ApiResponse = { ok: true; output: unknown } | { ok: false; error: ErrorData };

/** All that a transport does: carry requests one way and events the other. */
export interface Transport {
  call(request: ApiRequest): Promise<ApiResponse>;
  subscribe(listener: (event: CoreEvent) => void): () => void;
}
