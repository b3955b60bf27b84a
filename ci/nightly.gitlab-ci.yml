# Jobs to extend, which keep and publish the history of scheduled runs. See docs/reference/pipelines.md.
# Set NIGHTLY_SUITES, NIGHTLY_SOURCE to the address of a repository that holds Trueline, and
# NIGHTLY_TOKEN, as a masked variable, to an access token that may write to this repository.
.trueline-nightly:
  image: buildpack-deps:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    GIT_DEPTH: "0" # History follows git's order of commits.
    NIGHTLY_SOURCE_REF: main
    NIGHTLY_OUT: trueline-nightly
  script:
    # A runner may keep its folder, and uploads what is there even if the clone below fails.
    - rm -f -- trueline-nightly/{run.json,history.txt,trueline.db,report/index.html}
    - export NIGHTLY_REMOTE="${NIGHTLY_REMOTE:-$CI_SERVER_PROTOCOL://trueline:${NIGHTLY_TOKEN:?}@${CI_PROJECT_URL#*://}.git}"
    - unset NIGHTLY_TOKEN
    - source_folder=$(mktemp -d)
    # The job's token opens a private project, and is offered to this server alone.
    - >-
      git -c "credential.$CI_SERVER_URL.username=gitlab-ci-token"
      -c "credential.$CI_SERVER_URL.helper="
      -c "credential.$CI_SERVER_URL.helper="'!echo "password=$CI_JOB_TOKEN"; :'
      clone --quiet --depth=1 "--branch=$NIGHTLY_SOURCE_REF" -- "${NIGHTLY_SOURCE:?}" "$source_folder"
    # Without the exit, runners before 19.1 turn every failing status into 1.
    - '"$source_folder/ci/pipeline-nightly" || exit $?'
  artifacts:
    when: always
    paths: [trueline-nightly/]

# Extend it as the job `pages`. It replaces the project's GitLab Pages site.
.trueline-pages:
  image: buildpack-deps:bookworm
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always # A night with a wrong result has a report too.
  variables:
    GIT_STRATEGY: none
  script:
    - test -f trueline-nightly/report/index.html # Or else the site stays as it is.
    - rm -rf public
    - cp -r trueline-nightly/report public
  artifacts:
    paths: [public/]
