add_library(reports STATIC
  changes.c comparison_junit.c comparison_markdown.c comparison_terminal.c
  console.c findings.c format.c gallery.c gallery_accuracy.c gallery_speed.c gnuplot.c html.c
  markup.c page_plots.c page_tables.c page_words.c plot_script.c plot_svg.c race.c
  gallery_insights.c history_terminal.c page_case.c page_gate.c page_history.c page_overview.c
  page_standings.c plot_folder.c scale.c turns.c
  gallery_charts.c page_section.c section.c sections/attention.c sections/collective.c
  sections/graphs.c sections/linear.c sections/mx.c sections/optimizer.c
  tables.c terminal.c)
target_link_libraries(reports PUBLIC results)
tl_embed(reports style style.css)
tl_embed(reports script page.js)

tl_add_test(reports LIBRARIES reports results-test-support SOURCES
  tests/test_comparison.c tests/test_gallery.c tests/test_html.c tests/test_terminal.c)
