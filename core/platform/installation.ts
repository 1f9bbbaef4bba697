import { fileURLToPath } from 'node:url';

/** The folder that holds `package.json`. This module is two levels down, both as source and in the bundle. */
export const INSTALLATION: string = fileURLToPath(new URL(/* @vite-ignore */ '../../', import.meta.url));
