name: Trueline nightly
description: Measures the checkout, keeps the run on a data branch, and reports on the whole history.

inputs:
  suites:
    description: The suites, one a line.
    required: true
  arguments:
    description: Further arguments of `trueline run`, one a line, such as --rounds=10.
    default: ""
  report-arguments:
    description: Arguments of both `trueline history` and `trueline report`, one a line, such as --threshold=3%.
    default: ""
  branch:
    description: The data branch. The job needs permission to write contents.
    default: trueline-data
  command:
    description: An installed trueline command. By default one is built.
    default: ""
  artifact:
    description: The name of the artifact with the report, the run and the store. Empty for none.
    default: trueline-nightly-${{ github.job }}-${{ strategy.job-index }}

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/../pipeline-nightly"'
      env:
        NIGHTLY_SUITES: ${{ inputs.suites }}
        NIGHTLY_ARGUMENTS: ${{ inputs.arguments }}
        NIGHTLY_REPORT_ARGUMENTS: ${{ inputs.report-arguments }}
        NIGHTLY_BRANCH: ${{ inputs.branch }}
        NIGHTLY_COMMAND: ${{ inputs.command }}
        NIGHTLY_OUT: trueline-nightly
    # Enterprise Server takes only version 3 of this action, whose mere mention fails a job elsewhere.
    - id: upload
      if: >-
        !cancelled() && inputs.artifact != '' &&
        (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: trueline-nightly
        if-no-files-found: ignore
    - if: ${{ !cancelled() && inputs.artifact != '' && steps.upload.outcome == 'skipped' }}
      shell: bash
      run: echo "::notice title=Trueline::On Enterprise Server, upload the folder trueline-nightly in a step of your own."
