import type { Protocol } from './endpoint.ts';

export interface Preset {
  title: string;
  protocol: Protocol;
  baseUrl: string;
  needsKey: boolean;
}

/** Starting points for a provider, by the name that it gets. */
export const PRESETS = {
  openai: { title: 'OpenAI', protocol: 'openai-responses', baseUrl: 'https://api.openai.com/v1', needsKey: true },
  anthropic: { title: 'Anthropic', protocol: 'anthropic', baseUrl: 'https://api.anthropic.com/v1', needsKey: true },
  gemini: {
    title: 'Google Gemini',
    protocol: 'gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    needsKey: true,
  },
  openrouter: { title: 'OpenRouter', protocol: 'compatible', baseUrl: 'https://openrouter.ai/api/v1', needsKey: true },
  ollama: { title: 'Ollama', protocol: 'compatible', baseUrl: 'http://localhost:11434/v1', needsKey: false },
  lmstudio: { title: 'LM Studio', protocol: 'compatible', baseUrl: 'http://localhost:1234/v1', needsKey: false },
  llamacpp: { title: 'llama.cpp', protocol: 'compatible', baseUrl: 'http://localhost:8080/v1', needsKey: false },
  vllm: { title: 'vLLM', protocol: 'compatible', baseUrl: 'http://localhost:8000/v1', needsKey: false },
  custom: { title: 'Another OpenAI-compatible server', protocol: 'compatible', baseUrl: '', needsKey: false },
} as const satisfies Record<string, Preset>;
