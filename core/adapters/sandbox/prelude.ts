import { randomUUID } from 'node:crypto';

/**
 * The part of the sandbox that runs inside QuickJS. It is given the host's functions and returns the one
 * function that the host calls. Only JSON text crosses, in both directions; the host enforces every limit.
 */
export const PRELUDE = `(host) => {
  'use strict';
  // A script's own top-level names replace globals.
  const { BigInt, Error, Map, Number, Object, Promise, RegExp, Set, String, TypeError } = globalThis;
  const { parse: roundingParse, stringify: plainStringify } = JSON;

  // A long integer is a BigInt here too. QuickJS has no JSON.rawJSON, so one passes its JSON as a marked string.
  const MARK = '${randomUUID()}';
  const MARKED = new RegExp('"' + MARK + '(-?[0-9]+)"', 'g');
  const STRING_OR_NUMBER = /"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"|[-0-9][-+.0-9eE]*/g;
  const marked = (token) => (/^-?[0-9]+$/.test(token) && !Number.isSafeInteger(+token) ? '"' + MARK + token + '"' : token);
  const parse = (JSON.parse = (text, reviver) => {
    if (!/(^|[\\s:,[])-?[0-9]{16}/.test(text)) return roundingParse(text, reviver);
    // Marking could make JSON of a text that is none.
    roundingParse(text);
    return roundingParse(String(text).replace(STRING_OR_NUMBER, marked), function (key, value) {
      if (typeof value === 'string' && value.startsWith(MARK)) value = BigInt(value.slice(MARK.length));
      return typeof reviver === 'function' ? reviver.call(this, key, value) : value;
    });
  });
  let marks = 0;
  Object.defineProperty(BigInt.prototype, 'toJSON', { writable: true, value() { marks++; return MARK + this; } });
  const stringify = (JSON.stringify = (value, replacer, space) => {
    const before = marks;
    const seesBigInts = function (key, member) {
      const isMarked = marks > before && typeof member === 'string' && member.startsWith(MARK);
      const replaced = replacer.call(this, key, isMarked ? BigInt(member.slice(MARK.length)) : member);
      return typeof replaced === 'bigint' ? replaced.toJSON() : replaced;
    };
    const json = plainStringify(value, typeof replacer === 'function' ? seesBigInts : replacer, space);
    return marks > before ? json?.replace(MARKED, '$1') : json;
  });

  let waiting = new Map();
  let lastId = 0;
  let current;

  const plain = (value) =>
    typeof value === 'symbol' || value instanceof Error || value instanceof RegExp
      ? String(value)
      : value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
  const toJson = (value) => stringify(value, (_, member) => plain(member));
  const show = (value) => {
    try {
      return typeof value === 'object' && typeof plain(value) === 'object' ? toJson(value) : String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  };
  const logger = (prefix) => (...values) => host.log(stringify(prefix + values.map(show).join(' ')));
  const console = { log: logger(''), info: logger(''), debug: logger(''), warn: logger('[warn] '), error: logger('[error] ') };
  // The host answers for chance and time, so that a script that runs again can be given the same.
  Math.random = host.random;
  Date.now = host.now;
  const { construct } = Reflect;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: (Plain) => String(new Plain(host.now())),
    construct: (Plain, args, target) => construct(Plain, args.length > 0 ? args : [host.now()], target),
  });

  const toolFor = (name) => (args = {}) =>
    new Promise((resolve, reject) => {
      const json = stringify(args);
      if (json?.[0] !== '{') throw new TypeError("Tool '" + name + "' takes one object of arguments.");
      host.call(++lastId, name, json);
      waiting.set(lastId, { resolve, reject });
    });

  function start({ kind, version, input, tools: names }) {
    waiting = new Map();
    const tools = {};
    for (const [key, name, enumerable] of names) Object.defineProperty(tools, key, { value: toolFor(name), enumerable });
    current = { kind, input: { ...input, tools } };
    const context = { hook: 'lifecycle-hook', code: 'code-state', script: 'ptc' }[kind];
    Object.assign(globalThis, { tools, console, SANDBOX_CONTRACT: { context, version } }, input && { args: input });
    if (kind === 'code') globalThis.defineCodeState = (run) => run;
    if (kind !== 'hook') return;
    globalThis.defineHook = (run) => run;
    for (const verdict of ['ok', 'veto', 'correct']) globalThis[verdict] = (reason) => ({ verdict, reason });
  }

  function resultOf(value) {
    if (current.kind === 'code') return undefined;
    if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
    if (current.kind === 'script') return typeof value === 'function' ? '[Function]' : value;
    // A date or a function is no verdict, and must not pass for the primitive that JSON makes of it.
    return Object(value) === value && !/^[[{]/.test(toJson(value)) ? {} : value;
  }

  function fail(error) {
    const { name, message, stack } = error instanceof Error ? error : { name: 'Error', message: show(error) };
    host.fail(stringify(String(name)), stringify(String(message)), stringify(String(stack)));
  }

  async function follow(evaluation, isModule) {
    try {
      const completion = await evaluation;
      const value = await (isModule ? callDefault(completion.default) : completion.value);
      host.succeed(toJson(resultOf(value)) ?? '');
    } catch (error) {
      fail(error);
    }
  }

  function callDefault(run) {
    if (typeof run !== 'function') throw new TypeError('The default export must be a function.');
    return run(current.input);
  }

  function answer(answers) {
    for (const { id, text, error } of answers) {
      const call = waiting.get(id);
      waiting.delete(id);
      if (error === undefined) call.resolve(text);
      else call.reject(new Error(error));
    }
  }

  return (event, value) => {
    if (event === 'start') start(parse(value));
    else if (event === 'answer') answer(parse(value));
    else if (event === 'throw') fail(value);
    else follow(value, event === 'module');
  };
}`;
