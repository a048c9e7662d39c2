name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      DUBROOM_MODELS: ${{ github.workspace }}/build/models
      PYTHONUTF8: "1" # for the tests' own files; the smoke test runs without it
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - uses: actions/cache@v5
        with:
          path: build/models
          key: models-${{ runner.os }}-${{ hashFiles('resources/catalog/*', 'core/engines/**/*.py') }}
      - run: python dev.py check
      - run: python dev.py test
      - run: python dev.py test -m slow

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux build runs only where glibc is at least as new as the one that it was made with.
          - { os: ubuntu-24.04, scripts: .venv/bin }
          - { os: windows-2025, scripts: .venv/Scripts }
          - { os: macos-15, scripts: .venv/bin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      SIGNS: ${{ github.event_name != 'pull_request' && secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - name: Set up Dubroom and PyInstaller
        run: |
          python dev.py setup
          ${{ matrix.scripts }}/python -m pip install -r packaging/requirements.txt -c packaging/constraints.txt
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb xdotool
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress

      - name: Import the signing certificate
        if: runner.os == 'macOS' && env.SIGNS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db file=$RUNNER_TEMP/certificate.p12 password=$(uuidgen)
          base64 --decode <<<"$CERTIFICATE" >"$file"
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -lut 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security import "$file" -k "$keychain" -f pkcs12 -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" >/dev/null
          security list-keychains -d user -s "$keychain"
          rm "$file"
          echo "MACOS_SIGNING_IDENTITY=Developer ID Application" >>"$GITHUB_ENV"

      - name: Build
        env:
          APPLE_ID: ${{ env.MACOS_SIGNING_IDENTITY && secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ env.MACOS_SIGNING_IDENTITY && secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ env.MACOS_SIGNING_IDENTITY && secrets.APPLE_APP_PASSWORD }}
        run: ${{ matrix.scripts }}/python packaging/build.py
      - uses: actions/upload-artifact@v6
        with:
          name: Dubroom-${{ runner.os }}
          path: dist/Dubroom-*
          compression-level: 0
          if-no-files-found: error

      # No models are cached here, so the installed app also has to download and convert its own.
      - name: Unpack and smoke test
        if: runner.os == 'Linux'
        run: |
          tar -xf dist/Dubroom-*.tar.gz -C "$RUNNER_TEMP"
          DUBROOM_INSTALLED=$RUNNER_TEMP/dubroom/dubroom xvfb-run -a python dev.py test tests/packaging/smoke.py
      - name: Mount and smoke test
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/Dubroom-*.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/Dubroom.app" /Applications/Dubroom.app
          codesign --verify --deep --strict /Applications/Dubroom.app
          DUBROOM_INSTALLED=/Applications/Dubroom.app/Contents/MacOS/dubroom python dev.py test tests/packaging/smoke.py
      - name: Install, smoke test and uninstall
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process (Get-Item dist/Dubroom-*-setup.exe).FullName /S -Wait
          $folder = "$env:LOCALAPPDATA\Programs\Dubroom"
          $env:DUBROOM_INSTALLED = "$folder\dubroom.exe"
          python dev.py test tests/packaging/smoke.py
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          Start-Process "$folder\Uninstall.exe" /S -Wait
          if (Test-Path $env:DUBROOM_INSTALLED) { throw "The uninstaller left the program." }
          if (-not (Test-Path "$HOME\.dubroom\models")) { throw "The uninstaller removed the user's files." }
