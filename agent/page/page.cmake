# The page and the runbook, which the program carries in itself.
find_program(CMARK cmark-gfm REQUIRED)
find_file(MITHRIL mithril.js PATHS /usr/share/nodejs/mithril /usr/lib/nodejs/mithril NO_DEFAULT_PATH REQUIRED)

set(runbook "${CMAKE_CURRENT_BINARY_DIR}/runbook.html")
set(runbook_sources "${PROJECT_SOURCE_DIR}/docs/findings.md" "${PROJECT_SOURCE_DIR}/docs/health.md")
add_custom_command(
  OUTPUT "${runbook}"
  COMMAND sed -s "$G" ${runbook_sources} | "${CMARK}" --extension table |
          sed -E -f "${CMAKE_CURRENT_LIST_DIR}/runbook.sed" > "${runbook}"
  DEPENDS ${runbook_sources} page/runbook.sed
  VERBATIM)

file(GLOB page_files "${CMAKE_CURRENT_LIST_DIR}/*")
set_source_files_properties(
  serve/page_files.cpp PROPERTIES
  OBJECT_DEPENDS "${page_files};${runbook};${MITHRIL}"
  COMPILE_DEFINITIONS "PAGE_DIRECTORY=\"${CMAKE_CURRENT_LIST_DIR}\";RUNBOOK=\"${runbook}\";MITHRIL=\"${MITHRIL}\"")
