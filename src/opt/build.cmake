foreach(table rules lowerings)
  shoal_generate(shoal_objects OUTPUT opt/${table}.inc INPUTS ${CMAKE_CURRENT_LIST_DIR}/${table}.txt
                 GENERATOR src/opt/gen/write_matcher.c src/opt/gen/rule_syntax.c)
endforeach()
