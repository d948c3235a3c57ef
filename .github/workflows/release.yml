# Pushing a tag such as v1.2.0 publishes the packages, the plain binaries and their checksums.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the version comes from the tag
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: tools/go.mod # the build tools need a later Go than the gateway does
          cache: false
      - run: make test
      - run: make dist
      - name: Check the sums, and that the package has the tag's version
        working-directory: dist
        run: |
          sha256sum --check SHA256SUMS
          version=${GITHUB_REF_NAME#v}
          test "$(dpkg-deb --field readback_arm64.deb Version)" = "${version/-/\~}"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  # Only this job may write to the repository, and it runs none of the project's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Publish, as a pre-release if the tag is like v1.2.0-rc1
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
