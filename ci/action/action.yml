name: Trueline gate
description: Fails a pull request that makes code slower, wrong or larger.

inputs:
  suites:
    description: The suites, one a line.
    required: true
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

outputs:
  status:
    description: The gate's exit status. 4, inconclusive, is only a warning.
    value: ${{ steps.gate.outputs.status }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../pipeline-gate"'
      env:
        GATE_SUITES: ${{ inputs.suites }}
        GATE_BASE: ${{ inputs.base || github.base_ref || github.event.merge_group.base_sha }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        GATE_COMMAND: ${{ inputs.command }}
        GATE_OUT: trueline-gate
    # Enterprise Server takes only version 3 of this action, whose mere mention fails a job elsewhere.
    - id: upload
      if: >-
        !cancelled() && inputs.artifact != '' &&
        (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: trueline-gate
        if-no-files-found: ignore
    - if: ${{ !cancelled() && inputs.artifact != '' && steps.upload.outcome == 'skipped' }}
      shell: bash
      run: echo "::notice title=Trueline::On Enterprise Server, upload the folder trueline-gate in a step of your own."
