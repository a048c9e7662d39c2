name: Try the default models

# Publishers move and replace their files, and no test of a commit would notice.
on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  defaults:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - run: python dev.py setup
      - name: Download and try the defaults of the ten largest languages
        run: .venv/bin/python -m tests.benchmarks.defaults
      - name: Compare the catalog's translators with their publishers' lists
        if: ${{ !cancelled() }}
        run: |
          .venv/bin/python packaging/refresh_catalog.py firefox argos
          git diff --exit-code resources/catalog
