name: Trueline gate
description: Fails a pull request that makes code slower, wrong or larger.

inputs:
  suites:
    description: The suites, one a line. They are required, except with build-only.
    default: ""
  base:
    description: The branch, tag or commit whose merge base is the old code. By default, the pull request's target.
    default: ""
  arguments:
    description: Further arguments of `trueline gate`, one a line, such as --budget=10m.
    default: ""
  command:
    description: An installed trueline command. By default one is built.
    default: ""
  artifact:
    description: The name of the artifact with JUnit XML, Markdown and samples. Empty for none.
    default: trueline-gate-${{ github.job }}-${{ strategy.job-index }}
  comment:
    description: The name of this job's comment on the pull request. Empty for none.
    default: ${{ github.job }} ${{ join(matrix.*, ', ') }}
  token:
    description: The token that writes the comment. It needs permission to write pull requests.
    default: ${{ github.token }}
  build-only:
    description: With true it only fills the cache. Run that on the default branch, whose cache all pull requests share.
    default: "false"

outputs:
  status:
    description: The gate's exit status. 4, inconclusive, is only a warning.
    value: ${{ steps.gate.outputs.status }}

runs:
  using: composite
  steps:
    - id: key
      if: inputs.command == ''
      shell: bash
      run: echo "key=$("$GITHUB_ACTION_PATH/../pipeline-build" --key)" >>"$GITHUB_OUTPUT"
    - id: restore
      if: inputs.command == ''
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/trueline-cache
    # If this fails, the gate's step tries again and reports it.
    - id: build
      if: inputs.command == '' && steps.restore.outputs.cache-hit != 'true'
      continue-on-error: ${{ inputs.build-only != 'true' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../pipeline-build" "$RUNNER_TEMP/trueline-cache"'
    # It is saved before the code under test runs, and whatever the verdict.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/trueline-cache
    - id: gate
      if: inputs.build-only != 'true'
      shell: bash
      run: GATE_CACHE="$RUNNER_TEMP/trueline-cache" "$GITHUB_ACTION_PATH/../pipeline-gate"
      env:
        GATE_SUITES: ${{ inputs.suites }}
        GATE_BASE: ${{ inputs.base || github.base_ref || github.event.merge_group.base_sha }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        GATE_COMMAND: ${{ inputs.command }}
        GATE_LABELS: ${{ join(github.event.pull_request.labels.*.name, fromJSON('"\n"')) }}
        GATE_OUT: trueline-gate
    - id: comment
      if: ${{ !cancelled() && steps.gate.outcome != 'skipped' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../pipeline-comment"'
      env:
        GATE_TOKEN: ${{ inputs.token }}
        GATE_COMMENT: ${{ inputs.comment }}
        GATE_COMMENT_KEY: ${{ github.workflow }} ${{ toJSON(matrix) }}
        GATE_SUITES: ${{ inputs.suites }}
        GATE_REQUEST: ${{ github.event.pull_request.number }}
        GATE_COMMIT: ${{ github.event.pull_request.head.sha }}
        GATE_OUT: trueline-gate
    # Enterprise Server takes only version 3 of this action, whose mere mention fails a job elsewhere.
    - id: upload
      if: >-
        !cancelled() && inputs.artifact != '' && inputs.build-only != 'true' &&
        (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: trueline-gate
        if-no-files-found: ignore
    - if: ${{ !cancelled() && inputs.artifact != '' && inputs.build-only != 'true' && steps.upload.outcome == 'skipped' }}
      shell: bash
      run: echo "::notice title=Trueline::On Enterprise Server, upload the folder trueline-gate in a step of your own."
