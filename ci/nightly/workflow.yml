# Copy to .github/workflows/nightly.yml, and replace OWNER/trueline and bench.yaml.
# See docs/reference/pipelines.md.
name: Nightly benchmarks
on:
  schedule: [{cron: "17 3 * * *"}]
  workflow_dispatch:

jobs:
  measure:
    runs-on: ubuntu-latest
    permissions: {contents: write}
    outputs:
      page: ${{ steps.page.outputs.artifact_id }}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0} # History follows git's order of commits.
      - uses: OWNER/trueline/ci/nightly@main
        with:
          suites: bench.yaml
      # A night with a wrong result has a report too. Of a matrix, only one job may upload the site.
      - id: page
        if: ${{ !cancelled() && !strategy.job-index && hashFiles('trueline-nightly/report/index.html') != '' }}
        uses: actions/upload-pages-artifact@v5
        with: {path: trueline-nightly/report}

  # This replaces the repository's GitHub Pages site. Remove it to keep only the artifact.
  publish:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.page != '' }}
    runs-on: ubuntu-latest
    permissions: {pages: write, id-token: write}
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
