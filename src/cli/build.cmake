if(SHOAL_TOOLS)
  shoal_generate(shoal_cli OUTPUT cli/report_page.inc GENERATOR src/support/gen/embed.c
                 INPUTS ${CMAKE_CURRENT_LIST_DIR}/report_page.html)
endif()
