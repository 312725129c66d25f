shoal_generate(shoal_objects OUTPUT opt/rules.inc INPUTS ${CMAKE_CURRENT_LIST_DIR}/rules.txt
               GENERATOR src/opt/gen/write_matcher.c src/opt/gen/rule_syntax.c)
