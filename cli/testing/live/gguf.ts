import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Rewrites SmolLM2's published weights as a GGUF file. llama.cpp's own converter would need Python and PyTorch.

const ALIGNMENT = 32;
const [UINT32, INT32, FLOAT32, STRING, ARRAY] = [4, 5, 6, 8, 9];
const [TENSOR_F32, TENSOR_BF16] = [0, 30];
const [ORDINARY_TOKEN, CONTROL_TOKEN] = [1, 3];

const TENSOR_NAMES = Object.entries({
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  'model.layers': 'blk',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
});

interface Tensor {
  shape: number[];
  data_offsets: [number, number];
}

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (text: string): Buffer => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

const whole = (value: number): Buffer[] => [u32(UINT32), u32(value)];
const real = (value: number): Buffer[] => [u32(FLOAT32), Buffer.from(Float32Array.of(value).buffer)];
const text = (value: string): Buffer[] => [u32(STRING), string(value)];
const list = (type: number, items: Buffer[]): Buffer[] => [u32(ARRAY), u32(type), u64(items.length), ...items];

/** `folder` holds `config.json`, `tokenizer.json` and `model.safetensors`. */
export function writeGguf(folder: string, path: string): void {
  const config = JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));
  const { model, added_tokens } = JSON.parse(readFileSync(join(folder, 'tokenizer.json'), 'utf8'));
  const tokens = Object.keys(model.vocab).sort((a, b) => model.vocab[a] - model.vocab[b]);
  const kinds = tokens.map((_, id) => u32(id < added_tokens.length ? CONTROL_TOKEN : ORDINARY_TOKEN));
  const metadata = Object.entries({
    'general.architecture': text('llama'),
    'llama.context_length': whole(config.max_position_embeddings),
    'llama.embedding_length': whole(config.hidden_size),
    'llama.feed_forward_length': whole(config.intermediate_size),
    'llama.block_count': whole(config.num_hidden_layers),
    'llama.attention.head_count': whole(config.num_attention_heads),
    'llama.attention.head_count_kv': whole(config.num_key_value_heads),
    'llama.attention.layer_norm_rms_epsilon': real(config.rms_norm_eps),
    'llama.rope.freq_base': real(config.rope_theta),
    'tokenizer.ggml.model': text('gpt2'),
    'tokenizer.ggml.pre': text('smollm'),
    'tokenizer.ggml.tokens': list(STRING, tokens.map(string)),
    'tokenizer.ggml.token_type': list(INT32, kinds),
    'tokenizer.ggml.merges': list(STRING, model.merges.map(string)),
    'tokenizer.ggml.bos_token_id': whole(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': whole(config.eos_token_id),
  });

  const weights = readFileSync(join(folder, 'model.safetensors'));
  const start = 8 + Number(weights.readBigUInt64LE());
  const { __metadata__: _about, ...tensors }: Record<string, Tensor> = JSON.parse(weights.toString('utf8', 8, start));
  const header = [Buffer.from('GGUF'), u32(3), u64(Object.keys(tensors).length), u64(metadata.length)];
  for (const [key, value] of metadata) header.push(string(key), Buffer.concat(value));
  const data: Buffer[] = [];
  let offset = 0;
  for (const [name, { shape, data_offsets }] of Object.entries(tensors)) {
    let bytes: Buffer = weights.subarray(start + data_offsets[0], start + data_offsets[1]);
    if (/[qk]_proj/.test(name)) bytes = withRotaryPairs(bytes, shape, config.hidden_size / config.num_attention_heads);
    if (shape.length === 1) bytes = widened(bytes);
    header.push(string(TENSOR_NAMES.reduce((result, [from, to]) => result.replace(from, to), name)));
    header.push(u32(shape.length), ...shape.toReversed().map(u64));
    header.push(u32(shape.length === 1 ? TENSOR_F32 : TENSOR_BF16), u64(offset));
    data.push(padded(bytes));
    offset += data.at(-1)!.length;
  }
  writeFileSync(path, Buffer.concat([padded(Buffer.concat(header)), ...data]));
}

/** Hugging Face keeps the two halves of each head apart, where llama.cpp interleaves their rows. */
function withRotaryPairs(bytes: Buffer, [rows = 0, columns = 0]: number[], headRows: number): Buffer {
  const rowBytes = columns * 2;
  const interleaved = Array.from({ length: rows }, (_, row) => {
    const inHead = row % headRows;
    const from = row - inHead + (inHead % 2) * (headRows / 2) + Math.floor(inHead / 2);
    return bytes.subarray(from * rowBytes, (from + 1) * rowBytes);
  });
  return Buffer.concat(interleaved);
}

/** BF16 is the upper half of a 32-bit float. */
function widened(bytes: Buffer): Buffer {
  return Buffer.from(
    Uint32Array.from({ length: bytes.length / 2 }, (_, at) => bytes.readUInt16LE(at * 2) << 16).buffer,
  );
}
