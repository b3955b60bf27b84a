# A job to extend, which gates merge requests. See docs/reference/pipelines.md.
# Set GATE_SUITES, and GATE_SOURCE to the address of a repository that holds Trueline.
.trueline-gate:
  image: buildpack-deps:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GATE_SOURCE_REF: main
    GATE_OUT: trueline-gate
  script:
    # The first is set only where the pipeline runs on the merged result.
    - export GATE_BASE="${GATE_BASE:-${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}}"
    - source_folder=$(mktemp -d)
    - git clone --quiet --depth=1 "--branch=$GATE_SOURCE_REF" -- "${GATE_SOURCE:?}" "$source_folder"
    - '"$source_folder/ci/pipeline-gate"'
  allow_failure:
    exit_codes: 4 # Inconclusive, which shows as a warning.
  artifacts:
    when: always
    paths: [trueline-gate/]
    reports:
      junit: trueline-gate/junit.xml
