import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AfterPackContext, Configuration } from 'electron-builder';
import manifest from './package.json' with { type: 'json' };

const { env } = process;

/** Set by GitHub Actions. Without it the app is built with nowhere to look for updates. */
const [owner, repo] = env.GITHUB_REPOSITORY?.split('/') ?? [];

/** A deb must name one, so without it none is built. */
const maintainer = env.SIGNALBOX_MAINTAINER || undefined;
if ((maintainer || env.GITHUB_REF_TYPE === 'tag') && !/^[^<>\n]+ <[^\s<>@]+@[^\s<>@]+>$/.test(maintainer ?? ''))
  throw new Error('A release needs SIGNALBOX_MAINTAINER, in the form "Name <address@example.org>".');

function required(name: string): string {
  if (!env[name]) throw new Error(`Signing with Azure needs ${name} beside AZURE_SIGNING_ENDPOINT.`);
  return env[name];
}

const azureSignOptions = env.AZURE_SIGNING_ENDPOINT
  ? {
      endpoint: env.AZURE_SIGNING_ENDPOINT,
      codeSigningAccountName: required('AZURE_SIGNING_ACCOUNT'),
      certificateProfileName: required('AZURE_SIGNING_PROFILE'),
      publisherName: required('AZURE_SIGNING_PUBLISHER'),
    }
  : undefined;

const MAC_ARCHITECTURES = ['arm64', 'x64'] as const;

/** npm installs these builds for the Mac that it runs on alone. Without its own, the other's app keeps keys in clear. */
function installMacBuilds({ electronPlatformName, packager: { projectDir } }: AfterPackContext): void {
  if (electronPlatformName !== 'darwin') return;
  const missing = Object.entries(manifest.dependencies)
    .filter(([name]) => name.startsWith('@napi-rs/'))
    .flatMap(([name, version]) => MAC_ARCHITECTURES.map((arch) => [`${name}-darwin-${arch}`, version] as const))
    .flatMap(([name, version]) => (existsSync(join(projectDir, 'node_modules', name)) ? [] : `${name}@${version}`));
  if (missing.length === 0) return;
  const args = ['install', '--no-save', '--force', '--ignore-scripts', ...missing];
  execFileSync('npm', args, { cwd: projectDir, stdio: 'inherit' });
}

const config: Configuration = {
  appId: 'app.signalbox.desktop',
  icon: 'renderer/public/icon.png',
  artifactName: '${productName}-${version}-${os}-${arch}.${ext}',
  files: [...manifest.files, '!node_modules/better-sqlite3/{deps,src}', '!node_modules/koffi/{doc,vendor}'],
  // The native modules ship N-API builds.
  npmRebuild: false,
  beforePack: installMacBuilds,
  publish: owner ? { provider: 'github', owner, repo } : null,
  protocols: { name: 'Signalbox', schemes: ['signalbox'] },
  // A deb must name a home page.
  extraMetadata: { homepage: owner ? `https://github.com/${owner}/${repo}` : 'https://signalbox.invalid' },
  electronFuses: {
    // The command line, and the `node` of evals, are this executable.
    runAsNode: true,
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    enableEmbeddedAsarIntegrityValidation: true,
    onlyLoadAppFromAsar: true,
    grantFileProtocolExtraPrivileges: false,
    // Flipping fuses breaks the signature, and Apple silicon runs nothing unsigned.
    resetAdHocDarwinSignature: true,
  },
  mac: {
    category: 'public.app-category.developer-tools',
    target: ['dmg', 'zip'].map((target) => ({ target: target as 'dmg' | 'zip', arch: [...MAC_ARCHITECTURES] })),
    // So that a folder can be dropped on the Dock icon.
    extendInfo: {
      CFBundleDocumentTypes: [
        {
          CFBundleTypeName: 'Folder',
          CFBundleTypeRole: 'Editor',
          LSHandlerRank: 'Alternate',
          LSItemContentTypes: ['public.folder'],
        },
      ],
    },
  },
  win: { target: 'nsis', azureSignOptions },
  linux: {
    target: maintainer ? ['AppImage', 'deb'] : ['AppImage'],
    category: 'Development',
    // `signalbox` is the command line's name.
    executableName: 'signalbox-desktop',
    syncDesktopName: true,
    maintainer,
  },
  // The default turns the sandbox off everywhere. The AppImage's launcher does so only where there can be none.
  appImage: { executableArgs: [] },
};

export default config;
