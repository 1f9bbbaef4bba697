import type { Configuration } from 'electron-builder';
import manifest from './package.json' with { type: 'json' };

/** Set by GitHub Actions. Without it the app is built with nowhere to look for updates. */
const [owner, repo] = process.env.GITHUB_REPOSITORY?.split('/') ?? [];

const config: Configuration = {
  appId: 'app.signalbox.desktop',
  icon: 'renderer/public/icon.png',
  artifactName: '${productName}-${version}-${os}-${arch}.${ext}',
  files: [...manifest.files, '!node_modules/better-sqlite3/{deps,src}', '!node_modules/koffi/{doc,vendor}'],
  // Both native modules ship N-API builds.
  npmRebuild: false,
  publish: owner ? { provider: 'github', owner, repo } : null,
  // A deb must name a home page and a maintainer.
  extraMetadata: { homepage: owner ? `https://github.com/${owner}/${repo}` : 'https://signalbox.invalid' },
  electronFuses: {
    runAsNode: false,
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
    target: ['dmg', 'zip'].map((target) => ({ target: target as 'dmg' | 'zip', arch: ['arm64', 'x64'] })),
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
  win: { target: 'nsis' },
  linux: {
    target: ['AppImage', 'deb'],
    category: 'Development',
    // `signalbox` is the command line's name.
    executableName: 'signalbox-desktop',
    syncDesktopName: true,
    maintainer: `${manifest.author} <maintainers@signalbox.invalid>`,
  },
};

export default config;
