name: Desktop

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

env:
  SIGNALBOX_MAINTAINER: ${{ vars.SIGNALBOX_MAINTAINER }}

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            app: dist/linux-unpacked/signalbox-desktop
          - os: macos-latest
            app: dist/mac-arm64/Signalbox.app/Contents/MacOS/Signalbox
          - os: windows-latest
            app: dist/win-unpacked/Signalbox.exe
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npm run check
      - run: npx vitest run

      - name: Build the installers, signed and notarised when the secrets exist
        env:
          CSC_LINK: ${{ runner.os == 'macOS' && secrets.MAC_CERTIFICATE || '' }}
          CSC_KEY_PASSWORD: ${{ runner.os == 'macOS' && secrets.MAC_CERTIFICATE_PASSWORD || '' }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_APP_SPECIFIC_PASSWORD: ${{ secrets.APPLE_APP_SPECIFIC_PASSWORD }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          WIN_CSC_LINK: ${{ secrets.WINDOWS_CERTIFICATE }}
          WIN_CSC_KEY_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          AZURE_TENANT_ID: ${{ secrets.AZURE_TENANT_ID }}
          AZURE_CLIENT_ID: ${{ secrets.AZURE_CLIENT_ID }}
          AZURE_CLIENT_SECRET: ${{ secrets.AZURE_CLIENT_SECRET }}
          AZURE_SIGNING_ENDPOINT: ${{ secrets.AZURE_CLIENT_SECRET && vars.AZURE_SIGNING_ENDPOINT || '' }}
          AZURE_SIGNING_ACCOUNT: ${{ vars.AZURE_SIGNING_ACCOUNT }}
          AZURE_SIGNING_PROFILE: ${{ vars.AZURE_SIGNING_PROFILE }}
          AZURE_SIGNING_PUBLISHER: ${{ vars.AZURE_SIGNING_PUBLISHER }}
        run: |
          # A missing secret arrives as an empty variable, which electron-builder would take for a path.
          for name in CSC_LINK CSC_KEY_PASSWORD APPLE_ID APPLE_APP_SPECIFIC_PASSWORD APPLE_TEAM_ID WIN_CSC_LINK WIN_CSC_KEY_PASSWORD; do
            [ -n "${!name}" ] || unset "$name"
          done
          npm run dist

      - name: Install each package, and run its smoke test
        run: |
          case "$RUNNER_OS" in
            Linux)
              sudo apt-get update -qq && sudo apt-get install -y -qq libfuse2t64
              xvfb-run --auto-servernum dist/Signalbox-*.AppImage --smoke-test
              if [ -n "$SIGNALBOX_MAINTAINER" ]; then
                sudo apt-get install -y -qq ./dist/Signalbox-*.deb
                xvfb-run --auto-servernum signalbox-desktop --smoke-test
              fi ;;
            macOS)
              hdiutil attach -nobrowse -mountpoint "$RUNNER_TEMP/image" dist/Signalbox-*-arm64.dmg
              ditto "$RUNNER_TEMP/image/Signalbox.app" /Applications/Signalbox.app
              /Applications/Signalbox.app/Contents/MacOS/Signalbox --smoke-test ;;
            Windows)
              dist/Signalbox-*.exe //S
              "$LOCALAPPDATA/Programs/Signalbox/Signalbox.exe" --smoke-test ;;
          esac

      - name: Run the browser tests against the packaged app
        env:
          SIGNALBOX_APP: ${{ github.workspace }}/${{ matrix.app }}
        run: |
          if [ "$RUNNER_OS" = Linux ]; then
            # Chromium's sandbox helper needs these rights where user namespaces are restricted.
            sudo chown root dist/linux-unpacked/chrome-sandbox
            sudo chmod 4755 dist/linux-unpacked/chrome-sandbox
            xvfb-run --auto-servernum --server-args='-screen 0 1920x1080x24' npm run test:e2e
          else
            npm run test:e2e
          fi

      - uses: actions/upload-artifact@v5
        if: failure()
        with:
          name: test-results-${{ matrix.os }}
          path: test-results
      - uses: actions/upload-artifact@v5
        with:
          name: installers-${{ matrix.os }}
          if-no-files-found: error
          path: |
            dist/Signalbox-*
            dist/latest*.yml

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: installers-*
          merge-multiple: true
          path: installers
      - run: gh release create "$GITHUB_REF_NAME" installers/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
