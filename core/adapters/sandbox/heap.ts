import type { Image } from './types.ts';

const PAGE_BYTES = 65_536;
/** The build's own bounds on its memory, and the size of its C stack, which lies between data and heap. */
const MIN_PAGES = 256;
const MAX_PAGES = 32_768;
const C_STACK_BYTES = 5 * 2 ** 20;
const MARGIN_BYTES = 4096;
/** Static data, the C stack and an interpreter that has run nothing. */
const BASE_BYTES = C_STACK_BYTES + 2 ** 19;

export interface Allocator {
  _malloc(bytes: number): number;
  _free(address: number): void;
}

/** A memory that cannot grow. QuickJS's own limit does not bound the total; this does. Untouched pages cost nothing. */
export function memoryFor(limitBytes: number): WebAssembly.Memory {
  const pages = Math.min(MAX_PAGES, Math.max(MIN_PAGES, Math.ceil((BASE_BYTES + limitBytes) / PAGE_BYTES)));
  return new WebAssembly.Memory({ initial: pages, maximum: pages });
}

/**
 * Copies an interpreter at rest out of its WebAssembly memory, and back into any other. Its state is the
 * static data and the heap up to the allocator's break: a few hundred kilobytes for a usual script.
 */
export class Heap {
  readonly #bytes: Uint8Array;
  readonly #words: Uint32Array;
  readonly #allocator: Allocator;
  readonly #dataEnd: number;
  readonly #heapStart: number;
  readonly #breakIndex: number;

  /** Nothing may have been allocated yet. */
  constructor(memory: WebAssembly.Memory, allocator: Allocator) {
    this.#bytes = new Uint8Array(memory.buffer);
    this.#words = new Uint32Array(memory.buffer);
    this.#allocator = allocator;
    const before = this.#words.slice(0, (BASE_BYTES - C_STACK_BYTES) / 4);
    const probe = allocator._malloc(PAGE_BYTES);
    this.#heapStart = probe - MARGIN_BYTES;
    this.#dataEnd = probe - C_STACK_BYTES + MARGIN_BYTES;
    // The build exports no break. It is the one static word that the probe moved to the next page boundary.
    this.#breakIndex = this.#words
      .subarray(0, before.length)
      .findIndex((word, index) => word !== before[index] && word > probe + PAGE_BYTES && word % MARGIN_BYTES === 0);
    if (this.#breakIndex < 0) throw new Error('This QuickJS build lays out its memory in an unknown way.');
    allocator._free(probe);
  }

  /** The most that the script has held at once. */
  get peakBytes(): number {
    return this.#break - BASE_BYTES;
  }

  /** Whether the heap has reached the end of the memory. It stays so when what filled it is freed. */
  get hasBeenFull(): boolean {
    return this.#bytes.length - this.#break < PAGE_BYTES;
  }

  hasRoomFor(bytes: number): boolean {
    const address = this.#allocator._malloc(bytes);
    this.#allocator._free(address);
    return address !== 0;
  }

  save(): Image {
    const heap = this.#bytes.subarray(this.#heapStart, this.#break);
    const image = new Uint8Array(this.#dataEnd + heap.length);
    image.set(this.#bytes.subarray(0, this.#dataEnd));
    image.set(heap, this.#dataEnd);
    return image;
  }

  restore(image: Image): void {
    const formerBreak = this.#break;
    this.#bytes.set(image.subarray(0, this.#dataEnd));
    this.#bytes.set(image.subarray(this.#dataEnd), this.#heapStart);
    this.#bytes.fill(0, this.#break, formerBreak);
  }

  get #break(): number {
    return this.#words[this.#breakIndex] ?? 0;
  }
}
