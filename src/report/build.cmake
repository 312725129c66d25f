if(SHOAL_TOOLS)
  shoal_generate(shoal_tools OUTPUT report/page.inc GENERATOR src/support/gen/embed.c
                 INPUTS ${CMAKE_CURRENT_LIST_DIR}/page.html)
endif()
