# SPDX-License-Identifier: GPL-2.0-or-later
# Tests linux-next each night. Copy it to .github/workflows/nightly.yml in a copy of labctl's
# repository, and set the secret NIGHTLY_WEBHOOK. See docs/nightly.md.
name: linux-next

on:
  schedule:
    - cron: "30 20 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two at once would each start from the same history, and both send its news.
concurrency: linux-next

jobs:
  nightly:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 360
    env:
      LABCTL_STATE_DIR: .lab/state
      LABCTL_CACHE_DIR: .lab/cache
      TONIGHT: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
      - run: ./setup build

      # The history is small and cannot be made again, so it does not share the fate of the rest.
      - name: Restore the mirror and the builds
        uses: actions/cache/restore@v4
        with:
          path: |
            .lab/state/nightly
            .lab/cache
          key: builds-${{ env.TONIGHT }}
          restore-keys: builds-
      - name: Restore the history
        uses: actions/cache/restore@v4
        with:
          path: |
            .lab/state/history.db*
            .lab/state/runs
            .lab/state/bisections
          key: history-${{ env.TONIGHT }}
          restore-keys: history-

      # Stopped in time to save its work, from which the job goes on when it is run again.
      - name: Test the newest tag
        run: timeout --signal=INT 5h build/labctl nightly --keep 1
        env:
          LABCTL_NIGHTLY_WEBHOOK: ${{ secrets.NIGHTLY_WEBHOOK }}

      - if: ${{ !cancelled() }}
        run: build/labctl gc --limit 2G
      - name: Save the mirror and the builds
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: |
            .lab/state/nightly
            .lab/cache
          key: builds-${{ env.TONIGHT }}
      - name: Save the history
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: |
            .lab/state/history.db*
            .lab/state/runs
            .lab/state/bisections
          key: history-${{ env.TONIGHT }}
      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports-${{ github.run_attempt }}
          path: .lab/state/runs/*/report.*
          include-hidden-files: true
          if-no-files-found: ignore
