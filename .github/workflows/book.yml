name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          persist-credentials: false
      - &python
        uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
      - run: make test
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # Two runs of every chapter must agree.
  repeat:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - *checkout
      - *python
      - run: make repeat

  # A failure here shows, but publishing neither waits for these nor depends on them.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    continue-on-error: true
    timeout-minutes: 90
    steps:
      - *checkout
      - *python
      - name: Test, with make
        if: runner.os != 'Windows'
        run: make test
      - name: Test, by the route without make
        if: runner.os == 'Windows'
        shell: bash
        run: |
          python -m pip install -r requirements.txt
          jupyter-book build .
          pytest

  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: linux
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
