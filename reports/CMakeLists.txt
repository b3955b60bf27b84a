add_library(reports STATIC
  text/console.c text/devices.c text/findings.c text/format.c text/markup.c text/tables.c
  terminal/brief.c terminal/devices.c terminal/run.c terminal/time.c
  comparison/changes.c comparison/junit.c comparison/markdown.c comparison/terminal.c
  comparison/folded.c comparison/profile.c
  history/terminal.c history/words.c
  plots/folder.c plots/gnuplot.c plots/names.c plots/scale.c plots/script.c plots/svg.c
  sections/attention.c sections/collective.c sections/graphs.c sections/linear.c sections/mx.c
  sections/optimizer.c sections/section.c
  panels/accuracy.c panels/charts.c panels/insights.c panels/panels.c panels/speed.c
  page/assessment.c page/case.c page/gate.c page/history.c page/html.c page/looks.c page/material.c page/overview.c page/plots.c
  page/section.c page/tables.c page/words.c page/flame.c page/profile.c
  page/devices/advice.c page/devices/bars.c page/devices/cards.c page/devices/matrix.c
  page/devices/names.c page/devices/overall.c page/devices/ranking.c)
target_link_libraries(reports PUBLIC results PRIVATE PkgConfig::XXHASH)
tl_embed(reports style page/style.css)
tl_embed(reports script page/page.js)

tl_add_test(reports LIBRARIES reports results-test-support SOURCES
  tests/test_comparison.c tests/test_panels.c tests/test_html.c tests/test_terminal.c)
