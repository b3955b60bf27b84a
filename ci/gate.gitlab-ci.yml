# A job to extend, which gates merge requests. See docs/reference/pipelines.md.
# Set GATE_SUITES, and GATE_SOURCE to the address of a repository that holds Trueline.
# With an access token in the masked variable GATE_TOKEN, it also keeps a comment up to date.
.trueline-gate:
  image: buildpack-deps:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GATE_SOURCE_REF: main
    GATE_OUT: trueline-gate
    GATE_CACHE: .trueline-cache
  cache:
    key: trueline-$CI_JOB_NAME_SLUG
    paths: [.trueline-cache/]
    when: always
  script:
    # A runner may keep its folder, and uploads what is there even if the clone below fails.
    - rm -f -- "$GATE_OUT/junit.xml" "$GATE_OUT/summary.md"
    # The first is set only where the pipeline runs on the merged result.
    - export GATE_BASE="${GATE_BASE:-${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}}"
    - export GATE_LABELS="$(echo "${CI_MERGE_REQUEST_LABELS:-}" | tr , '\n')"
    - source_folder=$(mktemp -d)
    # The job's token opens a private project, and is offered to this server alone.
    - >-
      git -c "credential.$CI_SERVER_URL.username=gitlab-ci-token"
      -c "credential.$CI_SERVER_URL.helper="
      -c "credential.$CI_SERVER_URL.helper="'!echo "password=$CI_JOB_TOKEN"; :'
      clone --quiet --depth=1 "--branch=$GATE_SOURCE_REF" -- "${GATE_SOURCE:?}" "$source_folder"
    - status=0
    - '"$source_folder/ci/pipeline-gate" || status=$?'
    - '"$source_folder/ci/pipeline-comment" || true'
    # Without the exit, runners before 19.1 turn every failing status into 1.
    - '[ "$status" -eq 0 ] || exit "$status"'
  allow_failure:
    exit_codes: 4 # Inconclusive, which shows as a warning.
  artifacts:
    when: always
    paths: [trueline-gate/]
    reports:
      junit: trueline-gate/junit.xml
