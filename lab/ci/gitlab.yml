# SPDX-License-Identifier: GPL-2.0-or-later
# Tests linux-next each night. Copy it to .gitlab-ci.yml in a copy of labctl's repository, add a
# pipeline schedule, and set the masked variable LABCTL_NIGHTLY_WEBHOOK. See docs/nightly.md.
linux-next:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  # Two at once would each start from the same history, and both send its news.
  resource_group: linux-next
  timeout: 6h
  variables:
    LABCTL_STATE_DIR: .lab/state
    LABCTL_CACHE_DIR: .lab/cache
    CACHE_COMPRESSION_LEVEL: fastest
  # The history is small and cannot be made again, so it does not share the fate of the rest.
  cache:
    - key: linux-next-history
      when: always
      paths:
        - .lab/state/history.db*
        - .lab/state/runs/
        - .lab/state/bisections/
    - key: linux-next-builds
      when: always
      paths:
        - .lab/state/nightly/
        - .lab/cache/
  script:
    - ./setup build
    # Stopped in time to save its work, from which the job goes on when it is run again.
    - timeout --signal=INT 5h build/labctl nightly --keep 1
  after_script:
    - build/labctl gc --limit 2G
  artifacts:
    when: always
    expire_in: 30 days
    paths:
      - .lab/state/runs/*/report.*
  # Not everything could be tested: a warning, where a regression is a failure.
  allow_failure:
    exit_codes: [3]
