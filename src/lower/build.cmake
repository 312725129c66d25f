shoal_generate(shoal_objects OUTPUT lower/lowerings.inc INPUTS ${CMAKE_CURRENT_LIST_DIR}/lowerings.txt
               GENERATOR src/opt/gen/write_matcher.c src/opt/gen/rule_syntax.c)
