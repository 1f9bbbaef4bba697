import { enableCompileCache } from 'node:module';

enableCompileCache();
void import('./background-run.ts').then(({ driveInBackground }) => driveInBackground());
